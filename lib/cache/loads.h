/* The loads in progress, and which of them an invalidation has overtaken. All under the mutex. */
#ifndef CACHE_LOADS_H
#define CACHE_LOADS_H

#include "cache/items.h"

#include <pthread.h>

/* A load's tags are known only at its end, so each tag's last invalidation is kept, by hash. */
#define TAG_STAMPS 4096

struct shmbus_load {
	struct item_draft draft;
	struct shmbus_buffer *value;
	uint32_t tag_capacity;
	int64_t began;
	int64_t expiry;
	/* The first failure of a shmbus_load_ call. */
	int error;
	pthread_t thread;
	/* Among those of its subject. */
	struct cds_list_head link;
	struct cds_list_head waiters;
	uint64_t began_at;
	bool is_overtaken;
};

struct loads {
	struct tree by_subject;
	/* Stamps: the count of invalidations, and its value at the latest of each kind. */
	uint64_t now;
	uint64_t flushed_at;
	uint64_t any_tag_at;
	uint64_t tags_at[TAG_STAMPS];
};

int loads_add(struct loads *loads, struct shmbus_load *load);
void loads_remove(struct loads *loads, struct shmbus_load *load);

/* One of this key that is not known to be overtaken, or that is this thread's. */
struct shmbus_load *loads_find(struct loads *loads, const struct item_key *key);

void loads_overtake(struct loads *loads, uint64_t subject);

/* One that has `failed` may not have told all of its tags. */
bool load_was_overtaken(const struct loads *loads, const struct shmbus_load *load, bool failed);

#endif
