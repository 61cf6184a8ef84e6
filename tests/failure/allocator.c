#include "allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void real_free(void *block) __asm__("__libc_free");

static atomic_int countdown, blocks;

void allocator_fail_at(int nth)
{
	countdown = nth;
}

bool allocator_relent(void)
{
	return atomic_exchange(&countdown, 0) <= 0;
}

int allocator_blocks_in_use(void)
{
	return blocks;
}

static bool is_refused(void)
{
	if (countdown <= 0 || --countdown != 0)
		return false;
	errno = ENOMEM;
	return true;
}

static void *counted(void *block)
{
	blocks += block != NULL;
	return block;
}

void *malloc(size_t size)
{
	return is_refused() ? NULL : counted(real_malloc(size));
}

/* It aborts if it gets no memory for a table. */
static bool is_in_liburcu(void *address)
{
	Dl_info place;

	return countdown > 0 && dladdr(address, &place) && strstr(place.dli_fname, "liburcu");
}

void *calloc(size_t count, size_t size)
{
	return !is_in_liburcu(__builtin_return_address(0)) && is_refused()
		       ? NULL
		       : counted(real_calloc(count, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return is_refused() ? NULL : counted(real_memalign(alignment, size));
}

void *realloc(void *block, size_t size)
{
	if (!block)
		return malloc(size);
	return is_refused() ? NULL : real_realloc(block, size);
}

void free(void *block)
{
	blocks -= block != NULL;
	real_free(block);
}
