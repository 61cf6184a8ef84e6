/* The store and caches, for tests. All of these work in a child too. */
#ifndef TESTS_STORE_H
#define TESTS_STORE_H

#include "calls.h"

struct shmbus_store *open_store(struct shmbus *bus, uint32_t flags);

/* Returns its version. */
uint64_t set_text(struct shmbus_store *store, const char *key, const char *text);

/* NULL stands for no value, in both. */
bool has_text(struct shmbus_store *store, const char *key, const char *text);
void expect_change(struct shmbus_store *store, const char *key, const char *old, const char *new);
void expect_no_change(struct shmbus_store *store);

struct shmbus_store_info store_info(struct shmbus *bus);

#define CONDITION(...)                                                                             \
	(&(struct shmbus_condition){ .size = sizeof(struct shmbus_condition), __VA_ARGS__ })

/* The name is always "c". */
struct shmbus_cache *open_cache(struct shmbus *bus, struct shmbus_cache_options options);
#define CACHE_OPTIONS(...) ((struct shmbus_cache_options){ .size = 0, __VA_ARGS__ })

struct shmbus_cache_counters cache_counts(struct shmbus_cache *cache);

/* Get a key whose source is *source, an atomic number. Its tag is the key's first character. */
uint64_t get_number(struct shmbus_cache *cache, const char *key, _Atomic uint64_t *source);

#endif
