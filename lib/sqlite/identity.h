/*
 * Which database a path means: the inode of the folder that really holds the file, and its name
 * there. That is the same through symlinks, bind mounts and containers, and before the file exists.
 */
#ifndef SQLITE_IDENTITY_H
#define SQLITE_IDENTITY_H

#include <limits.h>
#include <shmbus.h>

struct identity {
	/* Absolute, so SQLite takes it for neither a URI nor ":memory:". */
	char path[PATH_MAX];
	char name[SHMBUS_NAME_MAX + 1];
};

/* It does not open the file. */
int identity_find(const char *path, struct identity *identity);

#endif
