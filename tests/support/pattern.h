/* Bytes that depend on a number throughout, and begin with it if there is room. */
#ifndef TESTS_PATTERN_H
#define TESTS_PATTERN_H

#include <stddef.h>
#include <stdint.h>

void fill_pattern(void *data, size_t size, uint64_t number);

/* `data` is aligned to 8 bytes. */
bool has_pattern(const void *data, size_t size, uint64_t number);

#endif
