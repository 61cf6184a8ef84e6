/* Reading a reply into results. */
#ifndef SQLITE_OUTCOME_H
#define SQLITE_OUTCOME_H

#include "sqlite/codec.h"

/* Zeroed means empty. It is reused from reply to reply. */
struct outcome_storage {
	struct values values;
	struct shmbus_result *results;
	size_t capacity;
	/* The index of the first value after the results. */
	size_t extras;
};

/* The outcome then points into `storage` and into `reply`. */
int outcome_read(struct outcome_storage *storage, const void *reply, size_t size,
		 struct shmbus_outcome *outcome);
void outcome_storage_free(struct outcome_storage *storage);

#endif
