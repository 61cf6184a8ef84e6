/* A get that finds its value: it takes no lock, and writes only to its own thread's memory. */
#include "cache/cache.h"

#include <stdlib.h>

static OUT_OF_LINE int grow(struct shmbus_buffer *buffer, size_t size)
{
	size_t capacity = MAX(size, 2 * buffer->capacity) + 1;
	void *grown = capacity ? realloc(buffer->data, capacity) : NULL;

	if (!grown)
		return fail_no_memory();
	buffer->data = grown;
	buffer->capacity = capacity;
	return 0;
}

static ALWAYS_INLINE int fill(struct shmbus_buffer *buffer, const void *data, size_t size)
{
	if (unlikely(size >= buffer->capacity) && grow(buffer, size) < 0)
		return -ENOMEM;
	memcpy(buffer->data, data, size);
	((char *)buffer->data)[size] = '\0';
	buffer->size = size;
	return 0;
}

int buffer_set(struct shmbus_buffer *buffer, const void *data, size_t size)
{
	return fill(buffer, data, size);
}

static ALWAYS_INLINE int copy_out(struct shmbus_cache *cache, const struct item_key *key,
				  struct shmbus_buffer *value)
{
	struct item *item;
	int rc = -ENOENT;

	urcu_bp_read_lock();
	item = items_find(&cache->items, key);
	if (likely(item && (likely(!item->expires) || clock_now() < item->expires))) {
		if (unlikely(!load32(&item->was_used)))
			store32(&item->was_used, true);
		rc = fill(value, item->bytes + item->key_size, item->size);
		tally_add(&cache->hits);
	}
	items_read_unlock();
	return rc;
}

int cache_copy_out(struct shmbus_cache *cache, const struct item_key *key,
		   struct shmbus_buffer *value)
{
	return copy_out(cache, key, value);
}

static ALWAYS_INLINE bool is_behind(const struct shmbus_cache *cache)
{
	uint64_t position = load(&cache->applied); /* applied:B */
	union tag tag = { load(&cache->entries[position % RING_SIZE].version) };

	return tag.lap != lap_of(position) - 1;
}

int shmbus_cache_get(struct shmbus_cache *cache, const void *bytes, size_t size,
		     shmbus_load_fn *function, void *context, struct shmbus_buffer *value)
{
	struct item_key key = { 0, bytes, size };
	int rc = cache_check_readable(cache);

	if (unlikely(rc < 0))
		return rc;
	if (unlikely(!value || (!bytes && size)))
		return fail_null("the key or the place for its value");
	key.subject = subject_of(SUBJECT_KEY, bytes, size);
	rc = unlikely(is_behind(cache)) ? -ENOENT : copy_out(cache, &key, value);
	return likely(rc != -ENOENT) ? rc : cache_get_slowly(cache, &key, function, context, value);
}
