#include "database.h"

#include <sqlite3.h>

static void (*prepare_connection)(sqlite3 *sqlite);

struct shmbus_db *open_db(struct shmbus *bus, struct shmbus_db_options options)
{
	struct shmbus_db *db;

	options.size = sizeof(options);
	must_succeed(shmbus_db_open(bus, "test.db", &options, &db));
	return CLOSE_LATER(shmbus_db_close, db);
}

int execute_as(struct shmbus_db *db, const char *sql, struct shmbus_call_options options,
	       struct shmbus_outcome *outcome)
{
	return shmbus_db_execute(db, &(struct shmbus_statement){ .sql = sql }, 1,
				 patiently(&options), outcome);
}

int execute(struct shmbus_db *db, const char *sql)
{
	return execute_as(db, sql, OPTIONS(), NULL);
}

struct shmbus_value query_value(struct shmbus_db *db, const char *sql)
{
	struct shmbus_outcome outcome;

	must_succeed(shmbus_db_query(db, &(struct shmbus_statement){ .sql = sql }, 1,
				     patiently(&OPTIONS()), &outcome));
	must(outcome.result_count == 1 && outcome.results->row_count);
	return outcome.results->values[0];
}

static int on_open(sqlite3 *sqlite, char **, const void *)
{
	prepare_connection(sqlite);
	return SQLITE_OK;
}

static void clear_if_queued(void *client, const struct shmbus_request_info *request)
{
	if (request->client == *(uint64_t *)client)
		*(uint64_t *)client = 0;
}

static void be_candidate(void *)
{
	struct shmbus *bus = open_bus();
	uint64_t client = shmbus_client_id(bus);

	if (prepare_connection)
		sqlite3_auto_extension((void (*)(void))on_open);
	open_db(bus, DB_OPTIONS());
	EVENTUALLY(shmbus_lock_query(bus, clear_if_queued, &client) == 0 && !client);
	say(0);
	stay();
}

struct child *spawn_candidate(void (*prepare)(sqlite3 *sqlite))
{
	struct child *child;

	prepare_connection = prepare;
	child = spawn(be_candidate, NULL);
	hear(child);
	return child;
}
