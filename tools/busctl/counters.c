#include "counters.h"

#include <string.h>

static void add_named(json_t *rows, const char *name, json_t *row)
{
	text_set(row, "name", name, strlen(name));
	json_array_append_new(rows, row);
}

static void add_service(void *rows, const struct shmbus_service_info *service)
{
	add_named(rows, service->name,
		  json_pack("{si si sI sI sI sI}", "candidates", service->candidates, "callers",
			    service->callers, "calls", (json_int_t)service->calls, "resends",
			    (json_int_t)service->resends, "unknown",
			    (json_int_t)service->unknown_outcomes, "stale",
			    (json_int_t)service->stale_replies));
}

static void add_cache(void *rows, const struct shmbus_cache_info *cache)
{
	const struct shmbus_cache_counters *counts = &cache->counters;

	add_named(rows, cache->name,
		  json_pack("{sI sI sI sI sI sI sI sI}", "handles", (json_int_t)cache->handles,
			    "hits", (json_int_t)counts->hits, "misses", (json_int_t)counts->misses,
			    "discards", (json_int_t)counts->discards, "flushes",
			    (json_int_t)counts->flushes, "evictions", (json_int_t)counts->evictions,
			    "values", (json_int_t)counts->values, "bytes",
			    (json_int_t)counts->bytes));
}

static void add_store(void *rows, const struct shmbus_store_info *store)
{
	if (store->version || store->discards)
		add_named(rows, "",
			  json_pack("{sI sI sI sI}", "keys", (json_int_t)store->keys, "bytes",
				    (json_int_t)store->bytes, "writes", (json_int_t)store->version,
				    "discards", (json_int_t)store->discards));
}

int counters_take(struct shmbus *bus, struct survey *survey)
{
	int rc = shmbus_service_query(bus, add_service, survey->services);

	if (rc == 0)
		rc = shmbus_cache_query(bus, add_cache, survey->caches);
	return rc < 0 ? rc : shmbus_store_query(bus, add_store, survey->store);
}
