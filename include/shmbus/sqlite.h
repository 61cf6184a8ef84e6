/*
 * One SQLite file for any number of processes: they elect a leader, which alone opens it, and the
 * others call that. Link with -lshmbus-sqlite. <shmbus.h> has the rules that all calls share; a
 * database handle is used by one thread at a time.
 */
#ifndef SHMBUS_SQLITE_H
#define SHMBUS_SQLITE_H

#include <shmbus.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

struct shmbus_db;

/* Only call: never become the leader. */
#define SHMBUS_NEVER_LEAD 0x1u

/* All but the flags apply while this handle leads, so give every candidate the same. */
struct shmbus_db_options {
	size_t size;
	uint32_t flags;
	/* An operation is forgotten once it is both older than retention_ns, by default a day, and
	 * not among the latest retention_count, by default 10,000. */
	uint32_t retention_count;
	int64_t retention_ns;
	/* SQL to run on each new connection, such as "PRAGMA foreign_keys = ON". */
	const char *setup;
};

enum shmbus_type { SHMBUS_NULL, SHMBUS_INTEGER, SHMBUS_REAL, SHMBUS_TEXT, SHMBUS_BLOB };

struct shmbus_value {
	enum shmbus_type type;
	/* Of a text or a blob, in bytes. In a result, a NUL follows them. */
	size_t size;
	union {
		int64_t integer;
		double real;
		const char *text;
		const void *blob;
	};
};

static inline struct shmbus_value shmbus_integer(int64_t integer)
{
	struct shmbus_value value = { SHMBUS_INTEGER, 0, { integer } };

	return value;
}

static inline struct shmbus_value shmbus_text(const char *text)
{
	struct shmbus_value value = { text ? SHMBUS_TEXT : SHMBUS_NULL,
				      text ? strlen(text) : 0,
				      { 0 } };

	value.text = text;
	return value;
}

struct shmbus_statement {
	/* One statement or several. Each takes as many of the parameters as it has, in turn. */
	const char *sql;
	const struct shmbus_value *parameters;
	size_t parameter_count;
};

/* Of one SQL statement. */
struct shmbus_result {
	size_t column_count;
	size_t row_count;
	/* The columns' names, and then the values row by row. */
	const struct shmbus_value *columns;
	const struct shmbus_value *values;
	/* The rows that it changed, and the id of the last row that the request has inserted, or 0.
	 */
	int64_t changes;
	int64_t row_id;
};

/* What it points to is valid until the handle's next use. */
struct shmbus_outcome {
	const struct shmbus_result *results;
	size_t result_count;
	/* The operation's key, also after an error. NULL for a query. */
	const char *key;
	/* With -EREMOTEIO, SQLite's extended result code. */
	int32_t sqlite_code;
	/* 1 if the operation had happened before, and this is its stored reply. */
	uint32_t repeated;
	uint64_t reserved[2];
};

/*
 * Open a database, and offer to lead it. The file is made if need be, and put in WAL mode. Every
 * spelling of its path is the same database.
 *   -ENOENT  its folder does not exist
 *   -EMLINK  it has hard links, under which SQLite would keep separate logs
 *   -EIO     it has no leader, and cannot be opened here; the error text says why
 */
int shmbus_db_open(struct shmbus *bus, const char *path, const struct shmbus_db_options *options,
		   struct shmbus_db **db);

/* Hands the database on if this handle leads it. NULL is ignored. */
void shmbus_db_close(struct shmbus_db *db);

/*
 * Run the statements as one transaction, exactly once, and return when that is durable. Without
 * options->key a key is made. `outcome` may be NULL.
 *   -EREMOTEIO  SQLite refused, and nothing was changed; the error text is its own
 *   -EEXIST     the key belongs to a different request
 *   -ETIMEDOUT  it may have happened: repeat it with outcome->key, or ask shmbus_db_lookup()
 *   -EMSGSIZE   the request or its results would be more than 16 MiB; nothing was changed
 *   -EBUSY      another program kept the file locked
 */
int shmbus_db_execute(struct shmbus_db *db, const struct shmbus_statement *statements, size_t count,
		      const struct shmbus_call_options *options, struct shmbus_outcome *outcome);

/* The same for statements that only read. They see one instant, and wait for no write. */
int shmbus_db_query(struct shmbus_db *db, const struct shmbus_statement *statements, size_t count,
		    const struct shmbus_call_options *options, struct shmbus_outcome *outcome);

/*
 * The same through a cache, which was opened with shmbus_db_name() and may serve many handles. A
 * result lasts until a commit changes a table that it read, and no write's reply comes before that.
 * Queries on virtual tables, pragmas, random numbers or dates go to the leader each time.
 */
int shmbus_db_query_cached(struct shmbus_db *db, struct shmbus_cache *cache,
			   const struct shmbus_statement *statements, size_t count,
			   const struct shmbus_call_options *options,
			   struct shmbus_outcome *outcome);

/*
 * Get the stored reply of an operation that happened.
 *   -ENOENT  it did not, and no call that has ended still can make it; or it has been forgotten
 */
int shmbus_db_lookup(struct shmbus_db *db, const char *key,
		     const struct shmbus_call_options *options, struct shmbus_outcome *outcome);

/* End the handle's current wait, or else its next one. Safe from any thread or signal handler. */
void shmbus_db_cancel(struct shmbus_db *db);

/*
 * The name of the database's service, its cache and a channel. That gets the name of each table
 * that a commit may have changed, before the reply. An empty message or a gap means any table.
 */
const char *shmbus_db_name(const struct shmbus_db *db);

#ifdef __cplusplus
}
#endif

#endif
