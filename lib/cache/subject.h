/*
 * An invalidation is 8 bytes, so it travels inside a ring entry: 0 for everything, or else a hash
 * of the key or tag, whose last two bits say which. A collision only invalidates too much. The hash
 * has no seed, so that a message means the same on every bus.
 */
#ifndef CACHE_SUBJECT_H
#define CACHE_SUBJECT_H

#include <shmbus/cache.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SUBJECT_EVERYTHING UINT64_C(0)
#define SUBJECT_KIND_BITS 2
enum subject_kind { SUBJECT_KEY = 1, SUBJECT_TAG };

static inline uint64_t subject_of(enum subject_kind kind, const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size) << SUBJECT_KIND_BITS | kind;
}

static inline unsigned subject_kind(uint64_t subject)
{
	return subject % (1u << SUBJECT_KIND_BITS);
}

static inline uint64_t subject_hash(uint64_t subject)
{
	return subject >> SUBJECT_KIND_BITS;
}

#endif
