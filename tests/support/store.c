#include "store.h"

#include <stdlib.h>

struct shmbus_store *open_store(struct shmbus *bus, uint32_t flags)
{
	struct shmbus_store_options options = { .size = sizeof(options), .flags = flags };
	struct shmbus_store *store;

	must_succeed(shmbus_store_open(bus, &options, &store));
	return CLOSE_LATER(shmbus_store_close, store);
}

uint64_t set_text(struct shmbus_store *store, const char *key, const char *text)
{
	uint64_t version;

	must_succeed(shmbus_store_set(store, key, text, strlen(text), NULL, PATIENCE, &version));
	return version;
}

static bool is_value(const void *data, size_t size, const char *text)
{
	return text ? data && size == strlen(text) && strcmp(data, text) == 0 : !data;
}

bool has_text(struct shmbus_store *store, const char *key, const char *text)
{
	struct shmbus_item item = {};
	int rc = shmbus_store_get(store, key, &item);

	must(rc == 0 || rc == -ENOENT);
	return is_value(item.data, item.size, text);
}

void expect_change(struct shmbus_store *store, const char *key, const char *old, const char *new)
{
	struct shmbus_change change;

	must_succeed(shmbus_store_receive(store, &change, PATIENCE));
	must(key ? change.key && strcmp(change.key, key) == 0 : !change.key);
	must(is_value(change.old_value.data, change.old_value.size, old));
	must(is_value(change.new_value.data, change.new_value.size, new));
}

void expect_no_change(struct shmbus_store *store)
{
	must(shmbus_store_receive(store, &(struct shmbus_change){}, 0) == -EAGAIN);
}

static void keep_info(void *info, const struct shmbus_store_info *store)
{
	*(struct shmbus_store_info *)info = *store;
}

struct shmbus_store_info store_info(struct shmbus *bus)
{
	struct shmbus_store_info info;

	must_succeed(shmbus_store_query(bus, keep_info, &info));
	return info;
}

struct shmbus_cache *open_cache(struct shmbus *bus, struct shmbus_cache_options options)
{
	struct shmbus_cache *cache;

	options.size = sizeof(options);
	must_succeed(shmbus_cache_open(bus, "c", &options, &cache));
	return CLOSE_LATER(shmbus_cache_close, cache);
}

struct shmbus_cache_counters cache_counts(struct shmbus_cache *cache)
{
	struct shmbus_cache_counters counters;

	must_succeed(shmbus_cache_count(cache, &counters));
	return counters;
}

static int load_number(void *source, const void *key, size_t size, struct shmbus_load *load)
{
	uint64_t number = *(_Atomic uint64_t *)source;

	shmbus_load_tag(load, key, size > 0);
	return shmbus_load_set(load, &number, sizeof(number));
}

uint64_t get_number(struct shmbus_cache *cache, const char *key, _Atomic uint64_t *source)
{
	struct shmbus_buffer value = {};
	uint64_t number;

	must_succeed(
		shmbus_cache_get(cache, key, strlen(key), load_number, (void *)source, &value));
	must(value.size == sizeof(number));
	memcpy(&number, value.data, sizeof(number));
	free(value.data);
	return number;
}
