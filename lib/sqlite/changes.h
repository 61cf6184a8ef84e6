/* Telling every process which tables a commit changes. */
#ifndef SQLITE_CHANGES_H
#define SQLITE_CHANGES_H

#include "sqlite/tables.h"

#include <shmbus.h>

struct changes {
	struct shmbus_channel *channel;
};

int changes_open(struct changes *changes, struct shmbus *bus, const char *name);
void changes_close(struct changes *changes);

/* After the commit, and before any reply. */
int changes_tell(struct changes *changes, const struct tables *tables);

#endif
