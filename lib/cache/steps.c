/* A load that its user begins and ends. */
#include "cache/cache.h"

#include <stdlib.h>

struct stepped_load {
	struct shmbus_load load;
	struct shmbus_cache *cache;
	struct shmbus_buffer value;
	char key[];
};

int shmbus_load_begin(struct shmbus_cache *cache, const void *key, size_t key_size,
		      struct shmbus_load **begun)
{
	struct stepped_load *stepped;
	int rc = cache_check_readable(cache);

	if (!begun || (!key && key_size))
		return fail_null("the key or the place for the load");
	*begun = NULL;
	if (rc < 0)
		return rc;
	stepped = calloc(1, sizeof(*stepped) + key_size);
	if (!stepped)
		return fail_no_memory();
	if (key_size)
		memcpy(stepped->key, key, key_size);
	stepped->cache = cache;
	stepped->load =
		(struct shmbus_load){ .draft = { .key = { subject_of(SUBJECT_KEY, key, key_size),
							  stepped->key, key_size },
						 .value = &stepped->value },
				      .value = &stepped->value,
				      .expiry = cache->expiry };
	pthread_mutex_lock(&cache->mutex);
	rc = cache_catch_up(cache);
	if (rc == 0)
		rc = loads_add(&cache->loads, &stepped->load);
	pthread_mutex_unlock(&cache->mutex);
	if (rc < 0)
		free(stepped);
	else
		*begun = &stepped->load;
	return rc;
}

void shmbus_load_end(struct shmbus_load *load)
{
	struct stepped_load *stepped = (struct stepped_load *)load;

	if (!load)
		return;
	/* In a forked child, a thread that was not copied may hold the mutex. */
	if (load32(&stepped->cache->handle.bus->status) == BUS_FORKED)
		free(load->draft.tags);
	else
		cache_end_load(stepped->cache, load, load->error || !stepped->value.data);
	free(stepped->value.data);
	free(stepped);
}
