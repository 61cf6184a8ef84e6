/* Crowds in the store and in caches. */
#include "growth.h"

#include <stdlib.h>
#include <string.h>

static void keys(struct job *job)
{
	struct shmbus_store *store;
	struct shmbus_item item;

	must(shmbus_store_open(job->bus, NULL, &store));
	for (unsigned i = 0; i < job->count; i++)
		must(shmbus_store_set(store, name_of(i), &i, sizeof(i), NULL, 0, NULL));
	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_store_get(store, name_of(i), &item));
		must(shmbus_store_delete(store, name_of(i), NULL, 0));
	}
	shmbus_store_close(store);
}

static void cache_members(struct job *job)
{
	struct shmbus_cache *cache;

	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_cache_open(job->bus, "pages", NULL, &cache));
		job->handles[i] = cache;
	}
	for (unsigned i = 0; i < job->count; i++)
		shmbus_cache_close(job->handles[i]);
}

static int load_tagged(void *, const void *key, size_t size, struct shmbus_load *load)
{
	must(shmbus_load_tag(load, key, size));
	return shmbus_load_set(load, key, size);
}

static void get_all(struct job *job, struct shmbus_cache *cache)
{
	struct shmbus_buffer value = {};

	for (unsigned i = 0; i < job->count; i++) {
		const char *key = name_of(i);

		must(shmbus_cache_get(cache, key, strlen(key), load_tagged, NULL, &value));
	}
	free(value.data);
}

static void for_all(struct job *job, struct shmbus_cache *cache, enum shmbus_scope scope,
		    int (*action)(struct shmbus_cache *, enum shmbus_scope, const void *, size_t))
{
	for (unsigned i = 0; i < job->count; i++) {
		const char *subject = name_of(i);

		must(action(cache, scope, subject, strlen(subject)));
	}
}

static void tags(struct job *job)
{
	struct shmbus_cache *cache;

	must(shmbus_cache_open(job->bus, "pages", NULL, &cache));
	get_all(job, cache);
	for_all(job, cache, SHMBUS_TAG, shmbus_cache_invalidate);
	get_all(job, cache);
	shmbus_cache_close(cache);
}

static void changes(struct job *job)
{
	struct shmbus_cache *cache;

	must(shmbus_cache_open(job->bus, "pages", NULL, &cache));
	for_all(job, cache, SHMBUS_KEY, shmbus_cache_begin);
	get_all(job, cache);
	for_all(job, cache, SHMBUS_KEY, shmbus_cache_end);
	shmbus_cache_close(cache);
}

static void loads(struct job *job)
{
	struct shmbus_cache *cache;
	struct shmbus_load *load;

	must(shmbus_cache_open(job->bus, "pages", NULL, &cache));
	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_load_begin(cache, &i, sizeof(i), &load));
		must(shmbus_load_set(load, "page", 4));
		job->handles[i] = load;
	}
	for_all(job, cache, SHMBUS_TAG, shmbus_cache_invalidate);
	for (unsigned i = 0; i < job->count; i++)
		shmbus_load_end(job->handles[i]);
	shmbus_cache_close(cache);
}

const struct benchmark value_growth_benchmarks[] = {
	{ "growth, 500,000 keys", GROWTH(keys, 500000) },
	{ "growth, 1,000 cache members", GROWTH(cache_members, 1000) },
	{ "growth, 100,000 cache tags", GROWTH(tags, 100000) },
	{ "growth, 10,000 cache changes", GROWTH(changes, 10000) },
	{ "growth, 10,000 cache loads", GROWTH(loads, 10000) },
	{},
};
