/* Telling every process which tables a commit changes: their caches, and the database's channel. */
#ifndef SQLITE_CHANGES_H
#define SQLITE_CHANGES_H

#include "sqlite/tables.h"

#include <shmbus.h>

struct changes {
	struct shmbus_cache *cache;
	struct shmbus_channel *channel;
};

/* The caller closes it, also after an error. That drops whatever has been begun and not ended. */
int changes_open(struct changes *changes, struct shmbus *bus, const char *name);
void changes_close(struct changes *changes);

/* Before the commit, so that a death between it and the end leaves no cache stale. */
int changes_begin(struct changes *changes, const struct tables *tables);

/* After it, and before any reply. */
int changes_end(struct changes *changes, const struct tables *tables);

#endif
