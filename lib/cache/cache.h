/*
 * A cache handle. Invalidations, its own too, come through a lossy listener, and are applied by
 * whichever thread first needs them to be.
 *
 *   applied:A (dropping values, then storing `applied`) pairs with applied:B (loading it, and
 *   finding the ring unfilled there): a get that is not behind finds nothing that is invalidated.
 */
#ifndef CACHE_CACHE_H
#define CACHE_CACHE_H

#include "cache/loads.h"
#include "cache/members.h"
#include "cache/tally.h"
#include "channel/channel.h"

struct shmbus_cache {
	struct handle handle;
	/* What a hit reads, besides the table. Apart from `applied`, it is set once. */
	struct pair *entries;
	word applied;
	int64_t expiry;
	struct member member;
	struct items items;
	/* Guards `items`, and the rest down to the next mutex. */
	pthread_mutex_t mutex;
	struct shmbus_channel *listener;
	struct loads loads;
	uint64_t counts[COUNTERS];
	uint64_t published[COUNTERS];
	size_t buckets;
	bool keeper_is_idle;
	/* Guards these two. It is never held together with the other. */
	pthread_mutex_t post_mutex;
	struct shmbus_channel *poster;
	size_t brackets;
	/* See keeper.h. */
	pthread_t keeper;
	bool has_keeper;
	word32 nudges;
	char name[SHMBUS_NAME_MAX + 1];
	struct tally hits;
};

/* 0 unless it is NULL, or its bus is closed or inherited. */
static inline int cache_check_usable(const struct shmbus_cache *cache)
{
	if (unlikely(!cache))
		return fail_null("the cache");
	return likely(load32(&cache->handle.bus->status) == BUS_OPEN)
		       ? 0
		       : bus_refusal(cache->handle.bus);
}

static inline int cache_check_readable(const struct shmbus_cache *cache)
{
	int rc = cache_check_usable(cache);

	if (likely(rc == 0) && unlikely(!cache->entries))
		return fail_literal(-EBADF, "the cache was opened SHMBUS_INVALIDATE_ONLY");
	return rc;
}

/* These need the mutex. Apply every invalidation that was posted before this call. */
int cache_catch_up(struct shmbus_cache *cache);

/* Add to the shared counters what they do not have yet. True if there was anything. */
bool cache_publish_counts(struct shmbus_cache *cache);

/* The rest of a get. */
int cache_get_slowly(struct shmbus_cache *cache, const struct item_key *key, shmbus_load_fn *load,
		     void *context, struct shmbus_buffer *value);

/* Keep its value or not, and tell those who share it. A result above 0 says it was given up. */
void cache_end_load(struct shmbus_cache *cache, struct shmbus_load *load, int result);

/* -ENOENT if it has no such value that is fresh. */
int cache_copy_out(struct shmbus_cache *cache, const struct item_key *key,
		   struct shmbus_buffer *value);

int buffer_set(struct shmbus_buffer *buffer, const void *data, size_t size);

#endif
