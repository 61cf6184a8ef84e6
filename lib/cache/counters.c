/* A handle's counters, and the sums of all. */
#include "cache/cache.h"

#include <shmbus/inspect.h>

static struct shmbus_cache_counters counters_of(const uint64_t counts[COUNTERS])
{
	return (struct shmbus_cache_counters){ .hits = counts[COUNT_HITS],
					       .misses = counts[COUNT_MISSES],
					       .discards = counts[COUNT_DISCARDS],
					       .flushes = counts[COUNT_FLUSHES],
					       .evictions = counts[COUNT_EVICTIONS] };
}

bool cache_publish_counts(struct shmbus_cache *cache)
{
	bool any = false;

	cache->counts[COUNT_HITS] = tally_sum(&cache->hits);
	cache->counts[COUNT_EVICTIONS] = cache->items.evictions;
	for (int i = 0; i < COUNTERS; i++) {
		if (cache->counts[i] == cache->published[i])
			continue;
		fetch_add(&cache->member.entry->counters[i],
			  cache->counts[i] - cache->published[i]);
		cache->published[i] = cache->counts[i];
		any = true;
	}
	store(&cache->member.seat->values, cache->items.count);
	store(&cache->member.seat->bytes, cache->items.bytes);
	return any;
}

int shmbus_cache_count(struct shmbus_cache *cache, struct shmbus_cache_counters *counters)
{
	int rc = counters ? cache_check_usable(cache) : fail_null("the place for the counters");

	if (rc < 0)
		return rc;
	pthread_mutex_lock(&cache->mutex);
	rc = cache->listener ? cache_catch_up(cache) : 0;
	cache_publish_counts(cache);
	*counters = counters_of(cache->counts);
	counters->values = cache->items.count;
	counters->bytes = cache->items.bytes;
	pthread_mutex_unlock(&cache->mutex);
	return rc;
}

struct query {
	struct client *self;
	void (*visit)(void *context, const struct shmbus_cache_info *cache);
	void *context;
};

static int describe(void *context, void *record, uint32_t)
{
	struct query *query = context;
	struct cache_entry *entry = record;
	struct seat_walk walk = seat_walk(&query->self->segment, &entry->name.seats);
	char name[SHMBUS_NAME_MAX + 1];
	struct shmbus_cache_info info = { .name = name };
	uint64_t counts[COUNTERS], mark, owner;
	struct cache_seat *seat;
	int rc = name_read(query->self, &entry->name, name);

	if (rc < 0)
		return rc == -ENOENT ? 0 : rc;
	for (int i = 0; i < COUNTERS; i++)
		counts[i] = load(&entry->counters[i]);
	info.counters = counters_of(counts);
	for_each_seat(seat, walk) {
		if (!seat_marked_by(seat, &mark, &owner) || !client_is_alive(query->self, owner))
			continue;
		info.handles++;
		info.counters.values += load(&seat->values);
		info.counters.bytes += load(&seat->bytes);
	}
	if (!walk.error && name_is(query->self, &entry->name, name))
		query->visit(query->context, &info);
	return walk.error;
}

int shmbus_cache_query(struct shmbus *bus,
		       void (*visit)(void *context, const struct shmbus_cache_info *cache),
		       void *context)
{
	struct handle handle;
	int rc = visit ? handle_borrow(&handle, bus) : fail_null("the visitor");

	if (rc < 0)
		return rc;
	rc = name_visit(&bus->client, &cache_kind, describe,
			&(struct query){ &bus->client, visit, context });
	return handle_return(&handle, rc);
}
