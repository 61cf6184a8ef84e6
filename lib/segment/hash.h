/* The one hash of names. Its values are part of the layout. */
#ifndef SEGMENT_HASH_H
#define SEGMENT_HASH_H

#include <stdint.h>

uint64_t hash_text(const char *text, uint64_t seed);

/* Fibonacci hashing, which spreads evenly spaced numbers evenly. `width` is in bits. */
static inline uint64_t hash_scatter(uint64_t number, unsigned width)
{
	return number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - width);
}

#endif
