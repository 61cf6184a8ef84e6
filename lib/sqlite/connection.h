/*
 * One of the leader's connections, used by one thread at a time.
 *
 * Functions from here up return 0, -errno, or SQLite's own positive code, with the error text set.
 */
#ifndef SQLITE_CONNECTION_H
#define SQLITE_CONNECTION_H

#include "sqlite/codec.h"
#include "sqlite/guard.h"

#include <sqlite3.h>

#define KEPT_STATEMENTS 256
#define OWN_STATEMENTS 16

/* A user's statement, compiled. */
struct prepared {
	sqlite3_stmt *statement;
	struct effects effects;
	/* See reads.h. `explained` is which of its compilations that is for, from 1. */
	struct tables read;
	int explained;
};

struct connection {
	sqlite3 *sqlite;
	struct guard guard;
	/* The one being run, so that it can be interrupted once nobody waits for it. */
	struct shmbus_request *request;
	/* By the hash of their SQL. The last is for one that is not to be kept. */
	struct prepared kept[KEPT_STATEMENTS + 1];
	struct {
		const char *sql;
		sqlite3_stmt *statement;
	} own[OWN_STATEMENTS];
	/* Among the idle readers. */
	struct connection *next;
};

int connection_open(const char *path, bool writable, const char *setup, struct connection **opened);
void connection_close(struct connection *connection);

/* Set the error text from the connection's last failure, and return its code. */
int connection_failure(struct connection *connection);

/* Compile a statement of the library's own, once for each literal. */
int connection_own(struct connection *connection, const char *sql, sqlite3_stmt **statement);

/* Run one to its end, and reset it. */
int connection_finish(struct connection *connection, sqlite3_stmt *statement);

/* Both of those. */
int connection_run(struct connection *connection, const char *sql);

/* End any transaction, leaving the error text alone. */
void connection_roll_back(struct connection *connection);

/* Compile the first of a user's statements, and move *sql past it. Its `statement` may be NULL. */
int connection_prepare(struct connection *connection, const char **sql, const char *end,
		       struct prepared **prepared);

#endif
