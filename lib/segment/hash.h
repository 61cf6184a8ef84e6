/* The one hash of names. Its values are part of the layout. */
#ifndef SEGMENT_HASH_H
#define SEGMENT_HASH_H

#include <stdint.h>

uint64_t hash_text(const char *text, uint64_t seed);

#endif
