/* The database layer, for tests. All of these work in a child too. */
#ifndef TESTS_DATABASE_H
#define TESTS_DATABASE_H

#include "service.h"

#include <shmbus/sqlite.h>

/* The file is "test.db", in the test's folder. */
struct shmbus_db *open_db(struct shmbus *bus, struct shmbus_db_options options);
#define DB_OPTIONS(...) ((struct shmbus_db_options){ .size = 0, __VA_ARGS__ })

/* With PATIENCE unless a timeout is given. */
int execute_as(struct shmbus_db *db, const char *sql, struct shmbus_call_options options,
	       struct shmbus_outcome *outcome);
int execute(struct shmbus_db *db, const char *sql);

/* The first value that a query gives. */
struct shmbus_value query_value(struct shmbus_db *db, const char *sql);

/* A child that is a candidate once this returns. `prepare`, if not NULL, gets each of its sqlite3.
 */
struct sqlite3;
struct child *spawn_candidate(void (*prepare)(struct sqlite3 *sqlite));

#endif
