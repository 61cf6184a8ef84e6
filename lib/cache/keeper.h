/*
 * A cache's thread. It watches other members' lives, keeps the listener from being lapped while
 * nobody gets, frees garbage, grows the table and publishes the counters. No get waits for it.
 */
#ifndef CACHE_KEEPER_H
#define CACHE_KEEPER_H

#include "cache/cache.h"

int keeper_start(struct shmbus_cache *cache);

/* It does nothing if there is none. */
void keeper_stop(struct shmbus_cache *cache);

/* With the mutex held, after a load. */
void keeper_note_activity(struct shmbus_cache *cache);

#endif
