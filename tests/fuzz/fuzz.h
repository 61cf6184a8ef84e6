/* What every fuzz target includes. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libFuzzer calls these. Only the first must be defined. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* The targets' own output is discarded, but the sanitizer's stack trace shows the line. */
#define require(condition) ((condition) ? (void)0 : abort())

/* The input up to its first NUL, in an allocation that ends where it does. For g_free(). */
static inline char *fuzz_string(const uint8_t *data, size_t size)
{
	return size ? g_strndup((const char *)data, strnlen((const char *)data, size))
		    : g_strdup("");
}

#endif
