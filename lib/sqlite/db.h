/* A database handle: a caller, and perhaps a candidate. */
#ifndef SQLITE_DB_H
#define SQLITE_DB_H

#include "sqlite/identity.h"
#include "sqlite/outcome.h"

struct shmbus_db {
	struct shmbus *bus;
	struct identity identity;
	struct shmbus_caller *caller;
	struct leader *leader;
	struct encoder request;
	struct outcome_storage outcome;
	/* The last reply that came through a cache. */
	struct shmbus_buffer cached;
	char key[SHMBUS_NAME_MAX + 1];
};

#endif
