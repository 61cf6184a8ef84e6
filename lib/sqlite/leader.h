/* A candidate for one database, and what it has while it leads. */
#ifndef SQLITE_LEADER_H
#define SQLITE_LEADER_H

#include "sqlite/changes.h"
#include "sqlite/identity.h"
#include "sqlite/log.h"

#include <pthread.h>
#include <urcu/list.h>

#define FAILURE_MAX 256

struct leader {
	struct shmbus *bus;
	const struct identity *identity;
	char *setup;
	struct retention retention;
	struct shmbus_server *server;
	uint64_t token;
	struct changes changes;
	/* The writer's. */
	struct connection *connection;
	pthread_t writer;
	/* Guards the rest. */
	pthread_mutex_t mutex;
	pthread_cond_t has_writes;
	struct cds_list_head writes;
	size_t write_count;
	bool stopping;
	struct connection *idle_readers;
	/* How many opens in a row have failed for good, and why. */
	unsigned failures;
	char failure[FAILURE_MAX];
};

int leader_start(struct shmbus *bus, const struct identity *identity,
		 const struct shmbus_db_options *options, struct leader **started);

/* NULL is ignored. */
void leader_stop(struct leader *leader);

/* -EIO, with the reason, once it has failed to open twice: every other has had a turn by then. */
int leader_failure(struct leader *leader);

/* Whether the file is still the one at its path. If not, it starts to resign. */
int leader_check_file(struct leader *leader, struct connection *connection);

#endif
