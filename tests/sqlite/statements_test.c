/* What goes into a database and what comes out, under one leader. */
#include "database.h"
#include "shell.h"
#include "test.h"

#include <sqlite3.h>

SUITE(statements);

static struct shmbus_db *open_with_table(void)
{
	struct shmbus_db *db = open_db(open_bus(), DB_OPTIONS(.setup = "PRAGMA foreign_keys = ON"));

	must_succeed(execute(db, "CREATE TABLE t(id INTEGER PRIMARY KEY, v UNIQUE)"));
	return db;
}

static int64_t count_rows(struct shmbus_db *db)
{
	return query_value(db, "SELECT count(*) FROM t").integer;
}

TEST(statements, every_type_is_bound_and_comes_back)
{
	struct shmbus_value values[] = {
		{ SHMBUS_NULL, 0, {} },
		shmbus_integer(INT64_MIN),
		{ SHMBUS_REAL, 0, { .real = 0.1 } },
		shmbus_text("'); DROP TABLE t; -- é"),
		shmbus_text(""),
		{ SHMBUS_TEXT, 3, { .text = "a\0b" } },
		{ SHMBUS_BLOB, 2, { .blob = "\xff\0" } },
		{ SHMBUS_BLOB, 0, { .blob = NULL } },
	};
	struct shmbus_db *db = open_with_table();
	struct shmbus_outcome outcome;

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		struct shmbus_statement insert = { "INSERT INTO t(v) VALUES(?)", &values[i], 1 };

		must_succeed(shmbus_db_execute(db, &insert, 1, NULL, &outcome));
		must(outcome.results->changes == 1 && outcome.results->row_id == (int64_t)i + 1);
	}
	must_succeed(shmbus_db_query(
		db, &(struct shmbus_statement){ .sql = "SELECT v AS name FROM t ORDER BY id" }, 1,
		NULL, &outcome));
	must(outcome.results->row_count == G_N_ELEMENTS(values) &&
	     strcmp(outcome.results->columns->text, "name") == 0);
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		const struct shmbus_value *got = &outcome.results->values[i];

		must(got->type == values[i].type && got->size == values[i].size);
		must(got->type < SHMBUS_TEXT
			     ? got->integer == values[i].integer
			     : !got->size || memcmp(got->blob, values[i].blob, got->size) == 0);
	}
}

TEST(statements, several_are_one_transaction_and_the_error_is_sqlites_own)
{
	struct shmbus_value values[] = { shmbus_integer(1), shmbus_integer(2) };
	struct shmbus_statement statements[] = {
		{ "INSERT INTO t(v) VALUES(?); INSERT INTO t(v) VALUES(?) RETURNING id; -- done",
		  values, 2 },
		{ "INSERT INTO t(v) VALUES(?)", values, 1 },
	};
	struct shmbus_db *db = open_with_table();
	struct shmbus_outcome outcome;

	must_fail(shmbus_db_execute(db, statements, 2, NULL, &outcome), EREMOTEIO,
		  "UNIQUE constraint failed: t.v");
	must(outcome.sqlite_code == SQLITE_CONSTRAINT_UNIQUE && count_rows(db) == 0);
	must_succeed(shmbus_db_execute(db, statements, 1, NULL, &outcome));
	must(outcome.result_count == 2 && outcome.results[1].values->integer == 2);
	must_fail(execute(db, "SELEC 1"), EREMOTEIO, "near \"SELEC\": syntax error");
	must_fail(execute(db, "SELECT ?"), EREMOTEIO, "more parameters than were given");
	statements[0].sql = "SELECT ?";
	must_fail(shmbus_db_execute(db, statements, 1, NULL, NULL), EREMOTEIO,
		  "more parameters were given");
	must_fail(shmbus_db_query(db, &statements[1], 1, NULL, NULL), EREMOTEIO,
		  "a query cannot write");
}

TEST(statements, one_that_was_kept_follows_the_schema)
{
	struct shmbus_db *db = open_with_table();
	struct shmbus_outcome outcome;

	must_succeed(execute(db, "INSERT INTO t VALUES(1, 2)"));
	must(execute_as(db, "SELECT * FROM t", OPTIONS(), &outcome) == 0 &&
	     outcome.results->column_count == 2);
	must_succeed(execute(db, "ALTER TABLE t ADD COLUMN w DEFAULT 3"));
	must(execute_as(db, "SELECT * FROM t", OPTIONS(), &outcome) == 0 &&
	     outcome.results->values[2].integer == 3);
	must_succeed(execute(db,
			     "ALTER TABLE t RENAME TO u; CREATE VIRTUAL TABLE words USING fts5(w);"
			     "INSERT INTO words VALUES('hello world')"));
	must_fail(execute(db, "SELECT * FROM t"), EREMOTEIO, "no such table: t");
	must(query_value(db, "SELECT count(*) FROM words('hello')").integer == 1);
}

TEST(statements, a_users_own_transaction_control_breaks_nothing)
{
	static const char *const refused[][2] = {
		{ "COMMIT", "no BEGIN" },
		{ "END; BEGIN", "no BEGIN" },
		{ "BEGIN", "no COMMIT" },
		{ "BEGIN; ROLLBACK", "not committed" },
		{ "RELEASE _SHMBUS", "operation log" },
		{ "DELETE FROM _shmbus_operations", "operation log" },
		{ "DROP TABLE _shmbus_operations", "operation log" },
		{ "ALTER TABLE _shmbus_format RENAME TO x", "operation log" },
		{ "CREATE TRIGGER x AFTER INSERT ON _shmbus_operations BEGIN SELECT 1; END",
		  "operation log" },
		{ "CREATE TEMP TABLE x(y)", "temporary" },
		{ "CREATE TABLE temp.x(y)", "temporary" },
		{ "ATTACH 'other.db' AS other", "attached" },
		{ "PRAGMA synchronous = OFF", "setup SQL" },
		{ "PRAGMA foreign_keys = OFF", "setup SQL" },
		{ "VACUUM", "within a transaction" },
	};
	struct shmbus_db *db = open_with_table();

	for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
		g_autofree char *sql =
			g_strconcat("INSERT INTO t(v) VALUES(1);", refused[i][0], NULL);

		describe_failures("%s", refused[i][0]);
		must_fail(execute(db, sql), EREMOTEIO, refused[i][1]);
		must(count_rows(db) == 0);
	}
	must_succeed(execute(
		db, "BEGIN IMMEDIATE; INSERT INTO t(v) VALUES(1); SAVEPOINT s; DELETE FROM t;"
		    "ROLLBACK TO s; PRAGMA user_version = 7; COMMIT"));
	must_succeed(execute(
		db, "PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON; PRAGMA busy_timeout=9"));
	must(count_rows(db) == 1 && query_value(db, "PRAGMA user_version").integer == 7);
}

TEST(statements, too_much_or_too_long_changes_nothing)
{
	static const char endless[] =
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) ";
	g_autofree char *rows =
		g_strconcat("INSERT INTO t(v) VALUES(1);", endless, "SELECT i FROM n", NULL);
	g_autofree char *sum = g_strconcat(endless, "INSERT INTO t(v) SELECT sum(i) FROM n", NULL);
	struct shmbus_db *db = open_with_table();
	struct shmbus_outcome outcome;

	must_fail(execute(db, rows), EMSGSIZE, "16 MiB");
	must(execute_as(db, sum, OPTIONS(.timeout_ns = 50 * MILLISECOND), &outcome) == -ETIMEDOUT);
	must_fail(shmbus_db_lookup(db, outcome.key, patiently(&OPTIONS()), NULL), ENOENT,
		  "has happened");
	must(count_rows(db) == 0 && query_value(db, "SELECT zeroblob(16000000)").size == 16000000);
}

TEST(statements, every_spelling_of_the_path_is_one_database_that_only_its_leader_opens)
{
	static const char *const spellings[] = { "./test.db", "sub/../test.db", "link",
						 "sub/up/test.db" };
	struct shmbus *bus = open_bus();
	struct shmbus_db *first = open_db(bus, DB_OPTIONS(.flags = SHMBUS_NEVER_LEAD)), *db;
	g_autofree char *files = g_strdup_printf("ls -l /proc/%d/fd | grep -c test.db", getpid());

	expect_output("mkdir sub && ln -s test.db link && ln -s .. sub/up", "");
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		must_succeed(shmbus_db_open(bus, spellings[i], NULL, &db));
		cr_assert_str_eq(shmbus_db_name(db), shmbus_db_name(first));
		shmbus_db_close(db);
		unlink("test.db");
	}
	spawn_candidate(NULL);
	must_succeed(execute(open_db(bus, DB_OPTIONS()), "CREATE TABLE t(v)"));
	must(count_rows(first) == 0);
	expect_run(files, 1, "0\n", "");
}

TEST(statements, a_file_that_cannot_be_used_is_named_and_left_alone)
{
	struct shmbus *bus = open_bus();
	struct shmbus_db *db;

	expect_output("seq 1000 >text && touch one && ln one two", "");
	must_fail(shmbus_db_open(bus, "text", NULL, &db), EIO, "file is not a database");
	expect_output("seq 1000 | cmp - text", "");
	must_fail(shmbus_db_open(bus, "no/such.db", NULL, &db), ENOENT, "folder");
	must_fail(shmbus_db_open(bus, ".", NULL, &db), EISDIR, "regular file");
	must_fail(shmbus_db_open(bus, "two", NULL, &db), EMLINK, "hard links");
}

TEST(statements, a_file_that_is_removed_takes_no_write_with_it)
{
	struct shmbus_db *db = open_with_table();

	expect_output("rm test.db*", "");
	must_succeed(execute_as(db, "CREATE TABLE u(v)",
				OPTIONS(.attempts = 15, .backoff_ns = MILLISECOND), NULL));
	expect_output("sqlite3 test.db .tables | grep -ow '[tu]'", "u\n");
}

TEST(statements, each_commit_tells_every_process_which_tables_changed)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *changes = open_channel(
		bus, shmbus_db_name(open_db(bus, DB_OPTIONS(.flags = SHMBUS_NEVER_LEAD))), 0);
	struct shmbus_db *db = open_db(bus, DB_OPTIONS(.setup = "PRAGMA foreign_keys = ON"));
	struct shmbus_message message;

	expect_text(changes, "");
	must_succeed(execute(db,
			     "CREATE TABLE Parent(id INTEGER PRIMARY KEY); CREATE TABLE audit(v);"
			     "CREATE TABLE child(id PRIMARY KEY REFERENCES parent ON DELETE "
			     "CASCADE) WITHOUT ROWID;"
			     "CREATE TRIGGER note AFTER DELETE ON child BEGIN INSERT INTO audit "
			     "VALUES(1); END"));
	expect_text(changes, "");
	must_succeed(execute(db, "INSERT INTO parent VALUES(1); INSERT INTO child SELECT value "
				 "FROM json_each('[1]')"));
	must(shmbus_receive(changes, &message, 0) == 0 && message.size == 6 &&
	     memcmp(message.data, "Parent", 6) == 0);
	expect_text(changes, "child");
	must_succeed(execute(db, "UPDATE audit SET v = 2; SELECT * FROM child"));
	must(execute(db, "DELETE FROM child; INSERT INTO parent VALUES(1)") == -EREMOTEIO);
	expect_silence(changes);
	must_succeed(execute(db, "DELETE FROM parent"));
	expect_text(changes, "Parent");
	expect_text(changes, "child");
	expect_text(changes, "audit");
	spawn_candidate(NULL);
	shmbus_db_close(disown(db));
	expect_text(changes, "");
}
