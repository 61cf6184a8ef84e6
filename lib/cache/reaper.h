/*
 * Posting "everything" for members that have died. Each keeper watches the members that follow its
 * own seat, so a coming, going or death wakes only a few. In case those are all stopped, every seat
 * is also swept, by whoever finds that nobody has done so lately.
 */
#ifndef CACHE_REAPER_H
#define CACHE_REAPER_H

#include "cache/cache.h"
#include "client/sleep.h"

/* Both return true if a member is dying, whose end nothing will signal. */
bool reap_neighbours(struct shmbus_cache *cache, struct sleep *sleep);
bool reap_all(struct shmbus_cache *cache);

bool reap_all_is_due(const struct shmbus_cache *cache);

#endif
