/*
 * A service with a small cache in front of a slow source of truth. Any number of them run at once.
 * One is elected to change the source; it drops its own copy, and tells the others to drop theirs.
 */
#ifndef CACHE_NODE_H
#define CACHE_NODE_H

#include <stdatomic.h>
#include <stdint.h>

#define KEYS 64

/* Stands in for a database: anyone reads it, and only the leader writes. */
struct source {
	_Atomic uint64_t values[KEYS];
	/* The leader writes until this is 0. */
	atomic_int writes_left;
};

struct cache_node;

/* Join the bus, listen, and campaign in the background. Ends the process on failure. */
struct cache_node *cache_node_start(const char *bus_name, struct source *source, const char *label);

/* Serve from the cache, or load from the source. */
uint64_t cache_node_get(struct cache_node *node, uint64_t key);

/* Resign if it leads, and stop campaigning. The cache goes on working. */
void cache_node_retire(struct cache_node *node);

void cache_node_close(struct cache_node *node);

struct cache_counters {
	uint64_t hits;
	uint64_t invalidations_made;
	uint64_t invalidations_received;
};

struct cache_counters cache_node_counters(struct cache_node *node);

#endif
