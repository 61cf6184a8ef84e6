#include "feature.h"

#include <stdlib.h>

static void populate(struct shmbus *bus, enum role role)
{
	struct shmbus_cache_options options = { .size = sizeof(options),
						.flags = SHMBUS_INVALIDATE_ONLY };
	struct shmbus_cache *cache;

	require(shmbus_cache_open(bus, "c", &options, &cache) == 0 &&
		shmbus_cache_begin(cache, SHMBUS_KEY, &"kot"[role], 1) == 0);
}

static void touch_cache(void *, const struct shmbus_cache_info *info)
{
	touch_text(info->name);
}

static void look(struct shmbus *bus)
{
	succeeds(shmbus_cache_query(bus, touch_cache, NULL));
}

static int load_key(void *, const void *key, size_t size, struct shmbus_load *load)
{
	shmbus_load_tag(load, "t", 1);
	return shmbus_load_set(load, key, size);
}

static void use(struct shmbus *bus)
{
	struct shmbus_buffer value = {};
	struct shmbus_cache *cache = NULL;
	struct shmbus_load *load = NULL;

	succeeds(shmbus_cache_open(bus, "c", NULL, &cache));
	if (succeeds(shmbus_load_begin(cache, "n", 1, &load)))
		require(load_key(NULL, "n", 1, load) == 0);
	shmbus_load_end(load);
	for (const char *key = "kokn"; *key; key++) {
		if (succeeds(shmbus_cache_get(cache, key, 1, load_key, NULL, &value)))
			require(*(char *)value.data == *key);
		succeeds(shmbus_cache_begin(cache, SHMBUS_KEY, key, 1));
		succeeds(shmbus_cache_end(cache, SHMBUS_KEY, key, 1));
	}
	succeeds(shmbus_cache_invalidate(cache, SHMBUS_TAG, "t", 1));
	succeeds(shmbus_cache_count(cache, &(struct shmbus_cache_counters){}));
	shmbus_cache_close(cache);
	free(value.data);
}

const struct feature cache_feature = { populate, look, use };
