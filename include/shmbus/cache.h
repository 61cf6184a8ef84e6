/*
 * A cache in each process, kept coherent with those of the same name. Once an invalidation has
 * returned, no get that starts afterwards, in any process, gives the old value. A cache handle is
 * safe from any number of threads. <shmbus.h> has the rules that all calls share.
 *
 * It uses the bp flavour of liburcu and installs that library's fork handlers, so the program must
 * not call those itself.
 */
#ifndef SHMBUS_CACHE_H
#define SHMBUS_CACHE_H

#include <shmbus/bus.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A cache's channel has its name after this, which counts towards SHMBUS_NAME_MAX. */
#define SHMBUS_CACHE_PREFIX "cache:"

struct shmbus_cache;
struct shmbus_load;

/* For a writer: the handle keeps no values and has no thread. A get gives -EBADF. */
#define SHMBUS_INVALIDATE_ONLY 0x1u

struct shmbus_cache_options {
	size_t size;
	uint32_t flags;
	uint32_t reserved;
	/* For keys, values and their upkeep. Default 64 MiB. What is least in use goes first. */
	uint64_t max_bytes;
	/* How long a value lasts from the start of its load. Default: for ever. */
	int64_t expiry_ns;
};

/* As for getline(): zeroed at first, grown with realloc(), and the caller's to free(). */
struct shmbus_buffer {
	/* `size` bytes, then a NUL. */
	void *data;
	size_t size;
	size_t capacity;
};

/* Read the source, call shmbus_load_set(), and return 0 or -errno. It may get other keys. */
typedef int shmbus_load_fn(void *context, const void *key, size_t key_size,
			   struct shmbus_load *load);

/* Starts a thread, which drops every value when a process that has the cache open dies. */
int shmbus_cache_open(struct shmbus *bus, const char *name,
		      const struct shmbus_cache_options *options, struct shmbus_cache **cache);

/* No call on it may be in progress. A change that it has not ended drops everything, everywhere. */
void shmbus_cache_close(struct shmbus_cache *cache);

const char *shmbus_cache_name(const struct shmbus_cache *cache);

/*
 * Copy a key's value into *value, loading it if it is missing. Threads that miss together share one
 * load. Its error is returned and not cached. A value that an invalidation overtook goes only to
 * the thread that loaded it.
 *   -ENOENT   it is missing, and `load` is NULL
 *   -EDEADLK  this thread is loading that key already
 */
int shmbus_cache_get(struct shmbus_cache *cache, const void *key, size_t key_size,
		     shmbus_load_fn *load, void *context, struct shmbus_buffer *value);

/* These three are for a load in progress. If one fails, so does the load. */
int shmbus_load_set(struct shmbus_load *load, const void *data, size_t size);

/* Invalidating the tag invalidates this value. */
int shmbus_load_tag(struct shmbus_load *load, const void *tag, size_t size);

/* In place of the cache's expiry_ns. With 0, the value is neither kept nor shared. */
int shmbus_load_expire(struct shmbus_load *load, int64_t expiry_ns);

/*
 * A load in steps, for a source that is read asynchronously. After a get with no function has given
 * -ENOENT: begin, read the source, make those three calls, and end, on any thread. Until then it
 * counts as a call in progress on the cache.
 */
int shmbus_load_begin(struct shmbus_cache *cache, const void *key, size_t key_size,
		      struct shmbus_load **load);

/* Keep the value if one was set and is still current, and free the load. NULL is ignored. */
void shmbus_load_end(struct shmbus_load *load);

/* With SHMBUS_EVERYTHING, the bytes that go with it are ignored. */
enum shmbus_scope { SHMBUS_KEY, SHMBUS_TAG, SHMBUS_EVERYTHING };

/* Call it after changing the source. It waits for nobody. */
int shmbus_cache_invalidate(struct shmbus_cache *cache, enum shmbus_scope scope,
			    const void *subject, size_t size);

/*
 * Call these around the change instead, and a death in the middle leaves nothing stale. Both
 * invalidate, and between them no process caches the subject. They nest and may overlap.
 *   -EPERM  (end) this handle has not begun it
 */
int shmbus_cache_begin(struct shmbus_cache *cache, enum shmbus_scope scope, const void *subject,
		       size_t size);
int shmbus_cache_end(struct shmbus_cache *cache, enum shmbus_scope scope, const void *subject,
		     size_t size);

struct shmbus_cache_counters {
	/* A get that shares another thread's load is a hit. */
	uint64_t hits;
	uint64_t misses;
	/* Loads that were not kept, because of an invalidation or a change in progress. */
	uint64_t discards;
	/* How often everything was dropped: on request, after a gap, or after a death. */
	uint64_t flushes;
	uint64_t evictions;
	/* What it holds now. */
	uint64_t values;
	uint64_t bytes;
	uint64_t reserved[5];
};

/* This handle's own. shmbus_cache_query() has the sums. */
int shmbus_cache_count(struct shmbus_cache *cache, struct shmbus_cache_counters *counters);

#ifdef __cplusplus
}
#endif

#endif
