#include "cache/keeper.h"

#include "cache/reaper.h"
#include "os/thread.h"

#include <sys/prctl.h>

/* It wakes often enough to find about this many invalidations waiting. */
#define POSTS_PER_ROUND (RING_SIZE / 8)
#define ROUND_MIN MILLISECOND
#define ROUND_WHILE_ACTIVE (50 * MILLISECOND)
#define GROWTH 4

void keeper_note_activity(struct shmbus_cache *cache)
{
	if (!cache->keeper_is_idle && cache->items.count != cache->buckets + 1)
		return;
	cache->keeper_is_idle = false;
	futex_bump(&cache->nudges);
}

/* Returns how long the next round is to be. */
static int64_t tidy(struct shmbus_cache *cache, uint64_t *position, int64_t elapsed)
{
	size_t buckets = cache->buckets;
	CDS_LIST_HEAD(garbage);
	uint64_t posts;
	bool is_active;

	pthread_mutex_lock(&cache->mutex);
	cache_catch_up(cache);
	posts = load(&cache->applied) - *position;
	*position += posts;
	is_active = cache_publish_counts(cache) || posts;
	cache->keeper_is_idle = !is_active;
	items_take_garbage(&cache->items, true, &garbage);
	while (cache->buckets < cache->items.count)
		cache->buckets *= GROWTH;
	pthread_mutex_unlock(&cache->mutex);
	garbage_free(&garbage);
	if (cache->buckets != buckets)
		cds_lfht_resize(cache->items.table, cache->buckets);
	if (!is_active)
		return BACKSTOP;
	return MAX(MIN((int64_t)((uint64_t)elapsed * POSTS_PER_ROUND / (posts + 1)),
		       ROUND_WHILE_ACTIVE),
		   ROUND_MIN);
}

static void *keep(void *argument)
{
	struct shmbus_cache *cache = argument;
	int64_t last = clock_now(), fence_poll = FENCE_POLL_MIN;
	uint64_t position = load(&cache->applied);
	bool swept_dying = false;

	prctl(PR_SET_NAME, "shmbus-cache");
	for (;;) {
		struct watch nudged = futex_sample(&cache->nudges);
		int64_t now = clock_now(), span;
		struct sleep sleep;
		bool any_is_dying;

		if (handle_is_interrupted(&cache->handle))
			return NULL;
		sleep_begin(&sleep, &cache->handle, &nudged, 1);
		any_is_dying = reap_neighbours(cache, &sleep);
		if (swept_dying || reap_all_is_due(cache))
			swept_dying = reap_all(cache);
		any_is_dying |= swept_dying;
		span = tidy(cache, &position, now - last);
		last = now;
		fence_poll = any_is_dying ? MIN(2 * fence_poll, FENCE_POLL_MAX) : FENCE_POLL_MIN;
		sleep_until(&sleep, clock_now() + (any_is_dying ? MIN(span, fence_poll) : span));
	}
}

int keeper_start(struct shmbus_cache *cache)
{
	errno = thread_start(&cache->keeper, keep, cache);
	cache->has_keeper = !errno;
	return errno ? fail_errno("cannot start the cache's thread") : 0;
}

void keeper_stop(struct shmbus_cache *cache)
{
	if (!cache->has_keeper)
		return;
	handle_cancel(&cache->handle);
	futex_bump(&cache->nudges);
	pthread_join(cache->keeper, NULL);
}
