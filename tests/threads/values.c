/* The store, and one cache, from many threads. */
#include "scenario.h"

#include <stdlib.h>

#define THREADS 3
#define ROUNDS 2000

static void check_item(void *, const struct shmbus_item *item)
{
	must(has_pattern(item->data, item->size, *(const uint64_t *)item->data));
}

static void write_and_read(void *bus, unsigned index)
{
	struct shmbus_store *store;
	struct shmbus_item item;
	uint64_t data[12];

	must_succeed(shmbus_store_open(bus, NULL, &store));
	for (uint64_t i = 0; i < ROUNDS; i++) {
		fill_pattern(data, sizeof(data), i * THREADS + index);
		must_succeed(shmbus_store_set(store, i % 2 ? "a" : "b", data, sizeof(data), NULL,
					      PATIENCE, NULL));
		must_succeed(shmbus_store_get(store, "b", &item));
		check_item(NULL, &item);
		must(i % 200 || shmbus_store_list(store, check_item, NULL) == 0);
	}
	shmbus_store_close(store);
}

SCENARIO(store, values_are_whole_while_their_records_are_reused)
{
	crew_join(crew_start(THREADS, write_and_read, bus));
}

#define KEYS 600

static _Atomic uint64_t sources[KEYS];

static int load_source(void *source, const void *key, size_t size, struct shmbus_load *load)
{
	uint64_t value = *(_Atomic uint64_t *)source;

	shmbus_load_tag(load, key, size);
	return shmbus_load_set(load, &value, sizeof(value));
}

static void get_and_change(void *cache, unsigned index)
{
	struct shmbus_buffer value = {};

	for (unsigned i = 0; i < 5 * ROUNDS; i++) {
		unsigned key = i % 3 ? i % 4 : i % KEYS;
		uint64_t least = 0;

		if (i % 10 == index) {
			must_succeed(shmbus_cache_begin(cache, SHMBUS_TAG, &key, sizeof(key)));
			least = ++sources[key];
			must_succeed(shmbus_cache_end(cache, SHMBUS_TAG, &key, sizeof(key)));
		}
		must_succeed(shmbus_cache_get(cache, &key, sizeof(key), load_source,
					      (void *)&sources[key], &value));
		must(*(uint64_t *)value.data >= least);
	}
	free(value.data);
}

SCENARIO(cache, gets_race_loads_invalidations_and_evictions)
{
	struct shmbus_cache_options options = { .size = sizeof(options), .max_bytes = 32768 };
	struct shmbus_cache *cache;

	must_succeed(shmbus_cache_open(bus, "c", &options, &cache));
	crew_join(crew_start(THREADS, get_and_change, cache));
	shmbus_cache_close(cache);
}
