/* The state of a bus as arrays of JSON rows, for every command that shows some of it. */
#ifndef BUSCTL_SURVEY_H
#define BUSCTL_SURVEY_H

#include "text.h"

#include <shmbus.h>

enum survey_part {
	SURVEY_PEERS = 0,
	SURVEY_CHANNELS = 1,
	SURVEY_LOCKS = 2,
	SURVEY_COUNTERS = 4,
	SURVEY_ALL = 7
};

struct survey {
	json_t *peers;
	/* Each has an array "listeners". */
	json_t *channels;
	json_t *locks;
	json_t *leaders;
	/* A sentence for each wait cycle. */
	json_t *cycles;
	json_t *services;
	json_t *caches;
	/* One row, once anything has been stored. */
	json_t *store;
};

/* Peers are always there. The caller frees the survey, also after an error. */
int survey_take(struct shmbus *bus, enum survey_part parts, struct survey *survey);

/* The same without joining the bus. If there is none, -ENOENT and an empty survey. */
int survey_look(enum survey_part parts, struct survey *survey);

void survey_free(struct survey *survey);

json_t *survey_peer(const struct shmbus_peer *peer);

/* A row for each listener, and for each open channel that has none. */
json_t *survey_listeners(const struct survey *survey);

#endif
