/* Opening and closing a cache. */
#include "cache/keeper.h"
#include "cache/reaper.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_BYTES_DEFAULT (64 * MIB)

static int read_options(const struct shmbus_cache_options *given,
			struct shmbus_cache_options *options)
{
	int rc = options_copy(options, sizeof(*options), given);

	if (rc < 0)
		return rc;
	if (options->flags & ~SHMBUS_INVALIDATE_ONLY || options->reserved)
		return fail(-EINVAL, "unknown cache flags in %#x",
			    options->flags | options->reserved);
	if (options->expiry_ns < 0)
		return fail_literal(-EINVAL, "expiry_ns cannot be negative");
	if (!options->max_bytes)
		options->max_bytes = MAX_BYTES_DEFAULT;
	return 0;
}

/* Its calls do not mark it busy, so it keeps the segment mapped until its own close. */
static bool detach(struct handle *handle, bool closing)
{
	struct shmbus_cache *cache = (struct shmbus_cache *)handle;

	if (closing)
		member_leave(&cache->member, !cache->brackets);
	return closing;
}

static int join(struct shmbus *bus, struct shmbus_cache *cache, bool keeps)
{
	int rc = bus_lock_as_client(bus);

	if (rc < 0)
		return rc;
	rc = member_join(&cache->member, &bus->client, cache->name, keeps);
	if (rc == 0)
		handle_register(&cache->handle, bus, detach);
	cache->handle.fences_itself = true;
	pthread_mutex_unlock(&bus->mutex);
	return rc;
}

static int open_channel(struct shmbus_cache *cache, uint32_t flags, struct shmbus_channel **channel)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = flags };
	char full[SHMBUS_NAME_MAX + sizeof(SHMBUS_CACHE_PREFIX)];

	snprintf(full, sizeof(full), SHMBUS_CACHE_PREFIX "%s", cache->name);
	return shmbus_channel_open(cache->handle.bus, full, &options, channel);
}

static int start_caching(struct shmbus_cache *cache, const struct shmbus_cache_options *options)
{
	int rc = open_channel(cache, SHMBUS_LOSSY, &cache->listener);

	if (rc == 0)
		rc = items_begin(&cache->items, options->max_bytes);
	if (rc < 0)
		return rc;
	cache->entries = cache->listener->ring.entries;
	cache->expiry = options->expiry_ns ? options->expiry_ns : SHMBUS_FOREVER;
	cache->buckets = FIRST_BUCKETS;
	store(&cache->applied, cache->listener->receiver.cursor);
	return keeper_start(cache);
}

static int set_up(struct shmbus_cache *cache, const struct shmbus_cache_options *options)
{
	int rc = open_channel(cache, SHMBUS_POST_ONLY | SHMBUS_OVERRUN, &cache->poster);

	if (rc < 0)
		return rc;
	/* Or, where no cache has a keeper, the seats of the dead would pile up. */
	if (reap_all_is_due(cache))
		reap_all(cache);
	return options->flags & SHMBUS_INVALIDATE_ONLY ? 0 : start_caching(cache, options);
}

int shmbus_cache_open(struct shmbus *bus, const char *name,
		      const struct shmbus_cache_options *given, struct shmbus_cache **opened)
{
	struct shmbus_cache_options options;
	struct shmbus_cache *cache;
	int rc;

	if (!opened)
		return fail_null("the place for the cache");
	*opened = NULL;
	rc = read_options(given, &options);
	if (rc == 0)
		rc = name_validate(name);
	if (rc < 0)
		return rc;
	cache = aligned_alloc(alignof(struct shmbus_cache), sizeof(*cache));
	if (!cache)
		return fail_no_memory();
	memset(cache, 0, sizeof(*cache));
	pthread_mutex_init(&cache->mutex, NULL);
	pthread_mutex_init(&cache->post_mutex, NULL);
	memcpy(cache->name, name, strlen(name) + 1);
	rc = join(bus, cache, !(options.flags & SHMBUS_INVALIDATE_ONLY));
	if (rc < 0) {
		free(cache);
		return rc;
	}
	rc = set_up(cache, &options);
	if (rc < 0)
		shmbus_cache_close(cache);
	else
		*opened = cache;
	return rc;
}

void shmbus_cache_close(struct shmbus_cache *cache)
{
	if (!cache)
		return;
	/* In a forked child, a thread that was not copied may have been changing the items. */
	if (load32(&cache->handle.bus->status) != BUS_FORKED) {
		keeper_stop(cache);
		items_end(&cache->items);
		cache_publish_counts(cache);
		/* Now, so that its changes have ended when this returns. The others would do it
		 * soon. */
		if (cache->brackets &&
		    shmbus_cache_invalidate(cache, SHMBUS_EVERYTHING, NULL, 0) == 0)
			cache->brackets = 0;
	}
	shmbus_channel_close(cache->listener);
	shmbus_channel_close(cache->poster);
	handle_close(&cache->handle);
	free(cache);
}

const char *shmbus_cache_name(const struct shmbus_cache *cache)
{
	return cache ? cache->name : NULL;
}
