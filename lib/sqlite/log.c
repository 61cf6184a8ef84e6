#include "sqlite/log.h"

#include "os/clock.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* What a request's digest leaves out: its version, and whether its key was given or made. */
#define REQUEST_FIELDS_SIZE (REQUEST_FIELDS * (1 + sizeof(int64_t)))

static const char schema[] =
	"CREATE TABLE _shmbus_format(version INTEGER NOT NULL);"
	"INSERT INTO _shmbus_format VALUES(1);"
	"CREATE TABLE _shmbus_operations(id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE,"
	" unix_ms INTEGER NOT NULL, digest BLOB NOT NULL, reply BLOB NOT NULL)";
static_assert(FORMAT_VERSION == 1, "migrate the log of each earlier version");

/* -ENOENT if it gives no row. */
static int read_number(struct connection *connection, const char *sql, int64_t *number)
{
	sqlite3_stmt *statement = NULL;
	bool has_row =
		sqlite3_prepare_v2(connection->sqlite, sql, -1, &statement, NULL) == SQLITE_OK &&
		sqlite3_step(statement) == SQLITE_ROW;
	int rc = has_row ? 0
		 : sqlite3_errcode(connection->sqlite) == SQLITE_DONE
			 ? -ENOENT
			 : connection_failure(connection);

	*number = has_row ? sqlite3_column_int64(statement, 0) : 0;
	sqlite3_finalize(statement);
	return rc;
}

int log_prepare(struct connection *connection)
{
	int64_t version;
	int rc = read_number(connection,
			     "SELECT 1 FROM sqlite_master WHERE name = '_shmbus_format'", &version);

	if (rc == -ENOENT)
		return sqlite3_exec(connection->sqlite, schema, NULL, NULL, NULL) == SQLITE_OK
			       ? 0
			       : connection_failure(connection);
	if (rc == 0)
		rc = read_number(connection, "SELECT max(version) FROM _shmbus_format", &version);
	if (rc == 0 && version != FORMAT_VERSION)
		return fail(-EPROTO,
			    "its operation log has version %lld, and this build has version %d",
			    (long long)version, FORMAT_VERSION);
	return rc;
}

static XXH128_canonical_t digest_of(const struct shmbus_request *request)
{
	XXH128_canonical_t digest;

	XXH128_canonicalFromHash(&digest,
				 XXH3_128bits((const char *)request->data + REQUEST_FIELDS_SIZE,
					      request->size - REQUEST_FIELDS_SIZE));
	return digest;
}

static int take_stored(sqlite3_stmt *row, struct task *task)
{
	XXH128_canonical_t digest = digest_of(task->request);
	const void *reply = sqlite3_column_blob(row, 1);

	if (task->kind != REQUEST_LOOKUP &&
	    (sqlite3_column_bytes(row, 0) != sizeof(digest) ||
	     memcmp(sqlite3_column_blob(row, 0), &digest, sizeof(digest)) != 0))
		return fail(-EEXIST, "the key \"%s\" belongs to a different request",
			    task->request->key);
	task->reply.size = 0;
	encode_bytes(&task->reply, reply, reply ? (size_t)sqlite3_column_bytes(row, 1) : 0);
	encoder_patch(&task->reply, 0, FIELD_REPEATED, true);
	return encoder_result(&task->reply, "the stored reply");
}

int log_find(struct connection *connection, struct task *task)
{
	sqlite3_stmt *statement;
	int rc = connection_own(connection,
				"SELECT digest, reply FROM _shmbus_operations WHERE key = ?",
				&statement);

	if (rc)
		return rc;
	sqlite3_bind_text(statement, 1, task->request->key, -1, SQLITE_STATIC);
	rc = sqlite3_step(statement) == SQLITE_ROW ? take_stored(statement, task) : -ENOENT;
	return sqlite3_reset(statement) == SQLITE_OK ? rc : connection_failure(connection);
}

static int64_t unix_ms(void)
{
	return clock_read(CLOCK_REALTIME) / MILLISECOND;
}

int log_add(struct connection *connection, const struct task *task)
{
	XXH128_canonical_t digest = digest_of(task->request);
	sqlite3_stmt *statement;
	int rc = connection_own(
		connection, "INSERT INTO _shmbus_operations VALUES(NULL, ?, ?, ?, ?)", &statement);

	if (rc)
		return rc;
	sqlite3_bind_text(statement, 1, task->request->key, -1, SQLITE_STATIC);
	sqlite3_bind_int64(statement, 2, unix_ms());
	sqlite3_bind_blob(statement, 3, &digest, sizeof(digest), SQLITE_STATIC);
	sqlite3_bind_blob(statement, 4, task->reply.data, (int)task->reply.size, SQLITE_STATIC);
	return connection_finish(connection, statement);
}

/* The count keeps a clock that jumps forward from making it forget a call that is in flight. */
int log_prune(struct connection *connection, struct retention retention, int64_t limit)
{
	sqlite3_stmt *statement;
	int rc = connection_own(
		connection,
		"DELETE FROM _shmbus_operations WHERE unix_ms < ?1 AND id IN"
		" (SELECT id FROM _shmbus_operations"
		"  WHERE id <= (SELECT max(id) FROM _shmbus_operations) - ?2 ORDER BY id LIMIT ?3)",
		&statement);

	if (rc)
		return rc;
	sqlite3_bind_int64(statement, 1, unix_ms() - retention.ns / MILLISECOND);
	sqlite3_bind_int64(statement, 2, retention.count);
	sqlite3_bind_int64(statement, 3, limit);
	return connection_finish(connection, statement);
}
