/* Queries through a cache. */
#include "database.h"
#include "store.h"
#include "test.h"

#include <sqlite3.h>

SUITE(cached);

static struct shmbus_db *db;
static struct shmbus_cache *cache;

static void open_both(void)
{
	struct shmbus *bus = open_bus();

	db = open_db(bus, DB_OPTIONS(.flags = SHMBUS_NEVER_LEAD));
	must_succeed(shmbus_cache_open(bus, shmbus_db_name(db), NULL, &cache));
	CLOSE_LATER(shmbus_cache_close, cache);
}

static int64_t ask(const char *sql)
{
	struct shmbus_outcome outcome;

	must_succeed(shmbus_db_query_cached(db, cache, &(struct shmbus_statement){ .sql = sql }, 1,
					    patiently(&OPTIONS()), &outcome));
	return outcome.results->values->integer;
}

static bool is_hit(const char *sql)
{
	uint64_t hits = cache_counts(cache).hits;

	ask(sql);
	return cache_counts(cache).hits > hits;
}

TEST(cached, a_result_lasts_until_a_table_that_it_read_is_changed)
{
	static const char *const readers_of_b[] = {
		"SELECT count(*) FROM B",
		"SELECT count(a.id) FROM a JOIN b USING(id)",
		"SELECT count(*) FROM a NATURAL JOIN b",
		"SELECT count(*) FROM seen",
		"SELECT count(*) FROM a WHERE id IN b",
	};

	open_both();
	spawn_candidate(NULL);
	must_succeed(execute(
		db, "CREATE TABLE a(id INTEGER PRIMARY KEY); CREATE TABLE b(id UNIQUE); CREATE "
		    "TABLE c(id);"
		    "CREATE VIEW seen AS SELECT * FROM b; INSERT INTO a VALUES(1), (2), (3)"));
	for (int64_t rows = 0; rows < 3; rows++) {
		for (size_t i = 0; i < G_N_ELEMENTS(readers_of_b); i++) {
			describe_failures("%s", readers_of_b[i]);
			must(ask(readers_of_b[i]) == rows);
			must(execute(db, "INSERT INTO c VALUES(1)") == 0 &&
			     is_hit(readers_of_b[i]));
		}
		must_succeed(execute(db, "INSERT INTO b SELECT count(*) + 1 FROM b"));
	}
	must_succeed(
		execute(db, "DELETE FROM c; DROP VIEW seen; CREATE VIEW seen AS SELECT * FROM c"));
	must(ask("SELECT count(*) FROM seen") == 0 && execute(db, "INSERT INTO c VALUES(1)") == 0);
	must(ask("SELECT count(*) FROM seen") == 1);
}

TEST(cached, what_can_change_by_itself_is_asked_each_time)
{
	static const char *const queries[] = {
		"SELECT random()",
		"SELECT * FROM clock",
		"SELECT CURRENT_TIMESTAMP",
		"PRAGMA user_version",
		"SELECT count(*) FROM words",
		"SELECT count(*) FROM sqlite_sequence",
		"SELECT count(*) FROM _shmbus_operations",
	};
	struct shmbus_statement wrong = { .sql = "SELECT * FROM missing" };
	struct shmbus_outcome outcome;

	open_both();
	spawn_candidate(NULL);
	must_succeed(execute(db, "CREATE VIEW clock AS SELECT strftime('%s'); CREATE VIRTUAL TABLE "
				 "words USING fts5(w);"
				 "CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT)"));
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(queries); i++)
		cr_assert(!is_hit(queries[i / 2]), "%s", queries[i / 2]);
	must_fail(shmbus_db_query_cached(db, cache, &wrong, 1, NULL, &outcome), EREMOTEIO,
		  "no such table");
	must(outcome.sqlite_code == SQLITE_ERROR);
	must_fail(shmbus_db_query_cached(db, open_cache(open_bus(), CACHE_OPTIONS()), &wrong, 1,
					 NULL, NULL),
		  EINVAL, "shmbus_db_name");
}

static int freeze(void *, sqlite3 *, const char *, int)
{
	raise(SIGSTOP);
	return SQLITE_OK;
}

static void freeze_after_commit(sqlite3_context *context, int, sqlite3_value **)
{
	sqlite3_wal_hook(sqlite3_context_db_handle(context), freeze, NULL);
}

static void add_function(sqlite3 *sqlite)
{
	sqlite3_create_function(sqlite, "freeze_after_commit", 0, SQLITE_UTF8, NULL,
				freeze_after_commit, NULL, NULL);
}

static void write_and_freeze(void *)
{
	execute(open_db(open_bus(), DB_OPTIONS(.flags = SHMBUS_NEVER_LEAD)),
		"INSERT INTO t VALUES(freeze_after_commit())");
}

TEST(cached, a_leader_that_halts_after_its_commit_leaves_nothing_stale)
{
	struct shmbus_statement count = { .sql = "SELECT count(*) FROM t" };
	struct child *leader;

	open_both();
	leader = spawn_candidate(add_function);
	must(execute(db, "CREATE TABLE t(v)") == 0 && ask(count.sql) == 0 && is_hit(count.sql));
	spawn(write_and_freeze, NULL);
	await_stop(leader);
	must(shmbus_db_query_cached(db, cache, &count, 1,
				    patiently(&OPTIONS(.timeout_ns = MILLISECOND)),
				    NULL) == -ETIMEDOUT);
	kill_child(leader);
	spawn_candidate(NULL);
	must(ask(count.sql) == 1);
}
