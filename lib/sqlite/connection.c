#include "sqlite/connection.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Only another program, or a leader that was robbed, can have the file locked. */
#define BUSY_TIMEOUT_MS 1000
#define STEPS_BETWEEN_LOOKS 20000
/* Longer SQL has its data in it, and will not come again. */
#define KEPT_SQL_MAX 4096

int connection_failure(struct connection *connection)
{
	const struct effects *effects = connection->guard.effects;
	int code = sqlite3_extended_errcode(connection->sqlite);

	if (effects && effects->refusal)
		return fail(SQLITE_AUTH, "%s", effects->refusal);
	if ((code & 0xff) == SQLITE_BUSY)
		return fail(-EAGAIN, "another program keeps the database locked");
	if (code == SQLITE_INTERRUPT)
		return fail(-ETIMEDOUT, "the statement timed out, and was interrupted");
	return fail(code ? code : SQLITE_ERROR, "%s", sqlite3_errmsg(connection->sqlite));
}

static int nobody_waits(void *context)
{
	struct connection *connection = context;

	return connection->guard.effects && connection->request &&
	       !shmbus_time_left(connection->request);
}

static int configure(struct connection *connection, const char *setup)
{
	int has_foreign_keys = 0;

	sqlite3_busy_timeout(connection->sqlite, BUSY_TIMEOUT_MS);
	sqlite3_db_config(connection->sqlite, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	if (sqlite3_exec(connection->sqlite, "PRAGMA synchronous = FULL", NULL, NULL, NULL) !=
		    SQLITE_OK ||
	    (setup && sqlite3_exec(connection->sqlite, setup, NULL, NULL, NULL) != SQLITE_OK))
		return connection_failure(connection);
	sqlite3_db_config(connection->sqlite, SQLITE_DBCONFIG_ENABLE_FKEY, -1, &has_foreign_keys);
	connection->guard.has_foreign_keys = has_foreign_keys;
	sqlite3_set_authorizer(connection->sqlite, guard_authorize, &connection->guard);
	sqlite3_progress_handler(connection->sqlite, STEPS_BETWEEN_LOOKS, nobody_waits, connection);
	return 0;
}

int connection_open(const char *path, bool writable, const char *setup, struct connection **opened)
{
	int flags = writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
	struct connection *connection = calloc(1, sizeof(*connection));
	int rc;

	*opened = NULL;
	if (!connection)
		return fail_no_memory();
	rc = sqlite3_open_v2(path, &connection->sqlite, flags | SQLITE_OPEN_NOMUTEX, NULL) ==
			     SQLITE_OK
		     ? configure(connection, setup)
		     : connection_failure(connection);
	if (rc == 0)
		*opened = connection;
	else
		connection_close(connection);
	return rc;
}

static void forget(struct prepared *prepared)
{
	sqlite3_finalize(prepared->statement);
	tables_clear(&prepared->effects.written);
	tables_clear(&prepared->read);
	*prepared = (struct prepared){};
}

void connection_close(struct connection *connection)
{
	if (!connection)
		return;
	for (int i = 0; i <= KEPT_STATEMENTS; i++)
		forget(&connection->kept[i]);
	for (int i = 0; i < OWN_STATEMENTS; i++)
		sqlite3_finalize(connection->own[i].statement);
	sqlite3_close(connection->sqlite);
	free(connection);
}

int connection_own(struct connection *connection, const char *sql, sqlite3_stmt **statement)
{
	int i = 0;

	while (i < OWN_STATEMENTS - 1 && connection->own[i].sql && connection->own[i].sql != sql)
		i++;
	if (connection->own[i].sql != sql) {
		if (sqlite3_prepare_v3(connection->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT,
				       statement, NULL) != SQLITE_OK)
			return connection_failure(connection);
		sqlite3_finalize(connection->own[i].statement);
		connection->own[i].sql = sql;
		connection->own[i].statement = *statement;
	}
	*statement = connection->own[i].statement;
	return 0;
}

int connection_finish(struct connection *connection, sqlite3_stmt *statement)
{
	while (sqlite3_step(statement) == SQLITE_ROW)
		;
	return sqlite3_reset(statement) == SQLITE_OK ? 0 : connection_failure(connection);
}

int connection_run(struct connection *connection, const char *sql)
{
	sqlite3_stmt *statement;
	int rc = connection_own(connection, sql, &statement);

	return rc ? rc : connection_finish(connection, statement);
}

void connection_roll_back(struct connection *connection)
{
	if (!sqlite3_get_autocommit(connection->sqlite))
		sqlite3_exec(connection->sqlite, "ROLLBACK", NULL, NULL, NULL);
}

int connection_prepare(struct connection *connection, const char **sql, const char *end,
		       struct prepared **prepared)
{
	struct prepared *fresh = &connection->kept[KEPT_STATEMENTS], *place = NULL;
	size_t length = (size_t)(end - *sql);

	if (length <= KEPT_SQL_MAX)
		place = &connection->kept[XXH3_64bits(*sql, length) % KEPT_STATEMENTS];
	if (place && place->statement && strcmp(sqlite3_sql(place->statement), *sql) == 0) {
		*sql = end;
		*prepared = place;
		return 0;
	}
	forget(fresh);
	connection->guard.effects = &fresh->effects;
	/* With the NUL counted, SQLite does not copy the rest of a script for each statement. */
	if (sqlite3_prepare_v2(connection->sqlite, *sql, (int)length + 1, &fresh->statement, sql) !=
	    SQLITE_OK)
		return connection_failure(connection);
	*prepared = fresh;
	/* A pragma does some of its work as it is compiled. */
	if (place && *sql == end && !fresh->effects.is_pragma) {
		forget(place);
		*place = *fresh;
		*fresh = (struct prepared){};
		*prepared = place;
	}
	return 0;
}
