/*
 * A cache's values. They are found under RCU's read lock alone; every change needs the cache's
 * mutex. One that is dropped becomes garbage, which is freed after a grace period.
 */
#ifndef CACHE_ITEMS_H
#define CACHE_ITEMS_H

#include "cache/subject.h"
#include "os/atomic.h"
#include "os/tree.h"

#include <string.h>
#include <urcu/list.h>
#include <urcu/urcu-bp.h>
/* After the flavour, which it builds on. */
#include <urcu/rculfhash.h>

#define FIRST_BUCKETS 256

/* Its tags' links come just before it, in the same allocation. */
struct item {
	struct cds_list_head link;
	uint64_t subject;
	uint32_t tag_count;
	/* A get touches only what follows. This it sets, and the eviction clock's hand clears. */
	word32 was_used;
	struct cds_lfht_node node;
	/* Monotonic; 0 for never. */
	int64_t expires;
	size_t key_size;
	size_t size;
	/* The key, the value and a NUL. */
	char bytes[];
};

struct items {
	struct cds_lfht *table;
	struct tree tags;
	/* In the order that the clock's hand will pass them. */
	struct cds_list_head all;
	size_t count;
	uint64_t bytes;
	uint64_t max_bytes;
	uint64_t evictions;
	struct cds_list_head garbage;
	uint64_t garbage_bytes;
};

struct item_key {
	uint64_t subject;
	const void *bytes;
	size_t size;
};

/* What a load has made. */
struct item_draft {
	struct item_key key;
	const struct shmbus_buffer *value;
	uint64_t *tags;
	uint32_t tag_count;
	int64_t expires;
};

int items_begin(struct items *items, uint64_t max_bytes);

/* Once nobody can be reading. */
void items_end(struct items *items);

/* This one needs no mutex. NULL if it is too large to keep, or there is no memory. */
struct item *item_make(const struct items *items, const struct item_draft *draft);
void item_free(struct item *item);

/* It takes the item, and evicts others to make room. */
void items_add(struct items *items, struct item *item, const uint64_t *tags);

void items_drop(struct items *items, uint64_t subject);

/* Move the garbage to `garbage`, if there is much of it or `at_all`. */
void items_take_garbage(struct items *items, bool at_all, struct cds_list_head *garbage);

/* Without the mutex or the read lock. */
void garbage_free(struct cds_list_head *garbage);

static inline struct item *item_of(struct cds_lfht_node *node)
{
	if (!node)
		return NULL;
	sanitizer_acquire(node);
	return caa_container_of(node, struct item, node);
}

/* ThreadSanitizer does not see into liburcu, so it is told of each publication and grace period. */
static inline void items_read_unlock(void)
{
	sanitizer_release(&urcu_bp_flavor);
	urcu_bp_read_unlock();
}

int item_matches(struct cds_lfht_node *node, const void *key);

/* Under the read lock. */
static inline struct item *items_find(const struct items *items, const struct item_key *key)
{
	struct cds_lfht_iter place;

	cds_lfht_lookup(items->table, subject_hash(key->subject), item_matches, key, &place);
	return item_of(cds_lfht_iter_get_node(&place));
}

#endif
