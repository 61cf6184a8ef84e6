/* One lock's requests at one instant, read without writing and without waiting for anybody. */
#ifndef LOCK_SNAPSHOT_H
#define LOCK_SNAPSHOT_H

#include "lock/state.h"

struct seen_request {
	uint64_t status;
	uint64_t client;
	uint64_t wish;
};

/* Holders, then waiters in order. */
struct snapshot {
	struct seen_request *requests;
	size_t count;
	uint64_t stamp;
};

/* The caller zeroes it first, and frees snapshot->requests, also after an error. */
int snapshot_take(struct lock_view lock, const char *name, struct snapshot *snapshot);

/* The same verdict without the requests, and so without a need for memory. */
int snapshot_check(struct lock_view lock, const char *name);

#endif
