/* Exactly-once writes: repeats, shared commits, and leaders that die or freeze. */
#include "database.h"
#include "shell.h"
#include "test.h"

#include <sqlite3.h>
#include <stdatomic.h>

SUITE(once);

#define CREATE "CREATE TABLE t(id INTEGER PRIMARY KEY, v UNIQUE)"

static struct shmbus_db *open_as_caller(void)
{
	return open_db(open_bus(), DB_OPTIONS(.flags = SHMBUS_NEVER_LEAD));
}

TEST(once, a_repeat_gets_the_stored_reply_and_another_request_is_refused)
{
	static const char insert[] = "INSERT INTO t(v) VALUES(random()) RETURNING v";
	struct shmbus_db *db = open_db(open_bus(), DB_OPTIONS());
	struct shmbus_outcome outcome;
	int64_t value;

	must_succeed(execute(db, CREATE "; INSERT INTO t VALUES(41, 0)"));
	must_fail(shmbus_db_lookup(db, "k", NULL, NULL), ENOENT, "\"k\"");
	must(execute_as(db, insert, OPTIONS(.key = "k"), &outcome) == 0 && !outcome.repeated);
	value = outcome.results->values->integer;
	shmbus_db_close(disown(db));
	db = open_db(open_bus(), DB_OPTIONS());
	must(execute_as(db, insert, OPTIONS(.key = "k"), &outcome) == 0 && outcome.repeated);
	must(outcome.results->row_id == 42 && outcome.results->values->integer == value);
	must(shmbus_db_lookup(db, "k", NULL, &outcome) == 0 && outcome.results->row_id == 42);
	must_fail(execute_as(db, "DELETE FROM t", OPTIONS(.key = "k"), NULL), EEXIST,
		  "different request");
	must_succeed(execute_as(db, insert, OPTIONS(), &outcome));
	must(execute_as(db, insert, OPTIONS(.key = outcome.key), &outcome) == 0 &&
	     outcome.repeated);
	must(query_value(db, "SELECT count(*) FROM t").integer == 3);
}

TEST(once, the_log_is_pruned_by_age_and_count_together)
{
	struct shmbus_db *db = open_db(open_bus(), DB_OPTIONS(.retention_count = 5));

	must_succeed(execute_as(db, CREATE, OPTIONS(.key = "first"), NULL));
	for (int i = 0; i < 20; i++)
		must_succeed(execute(db, "INSERT INTO t DEFAULT VALUES"));
	must_succeed(shmbus_db_lookup(db, "first", NULL, NULL));
	expect_output(
		"sqlite3 test.db 'UPDATE _shmbus_operations SET unix_ms = unix_ms - 86400001'", "");
	for (int i = 0; i < 4; i++)
		must_succeed(execute(db, "INSERT INTO t DEFAULT VALUES"));
	must(query_value(db, "SELECT count(*) FROM _shmbus_operations").integer == 25 - 4 * 2);
	shmbus_db_close(disown(db));
	db = open_db(open_bus(), DB_OPTIONS(.retention_count = 5, .retention_ns = 1));
	EVENTUALLY(execute(db, "DELETE FROM t") == 0 &&
		   query_value(db, "SELECT count(*) FROM _shmbus_operations").integer == 5);
	must(shmbus_db_lookup(db, "first", NULL, NULL) == -ENOENT);
}

TEST(once, a_log_of_version_1_is_read_and_a_later_one_is_refused)
{
	struct shmbus_outcome outcome;
	struct shmbus_db *db;

	expect_output("sqlite3 test.db <" SOURCE_DIR "/tests/sqlite/version-1.sql", "");
	db = open_db(open_bus(), DB_OPTIONS());
	must_succeed(execute_as(db,
				"INSERT INTO t(v) VALUES('stored') RETURNING v, 1.5, NULL, x'00'",
				OPTIONS(.key = "old"), &outcome));
	must(outcome.repeated && outcome.results->row_id == 1 &&
	     strcmp(outcome.results->values->text, "stored") == 0);
	shmbus_db_close(disown(db));
	expect_output("sqlite3 test.db 'UPDATE _shmbus_format SET version = 2'", "");
	must_fail(shmbus_db_open(open_bus(), "test.db", NULL, &db), EIO,
		  "version 2, and this build has version 1");
}

static void freeze(sqlite3_context *context, int, sqlite3_value **)
{
	static atomic_flag has_frozen;

	if (!atomic_flag_test_and_set(&has_frozen))
		raise(SIGSTOP);
	sqlite3_result_int(context, getpid());
}

static void give_pid(sqlite3_context *context, int, sqlite3_value **)
{
	sqlite3_result_int(context, getpid());
}

static atomic_uint *commits;

static int count_commit(void *)
{
	++*commits;
	return 0;
}

static void add_freezing_function(sqlite3 *sqlite)
{
	sqlite3_create_function(sqlite, "leader", 0, SQLITE_UTF8, NULL, freeze, NULL, NULL);
	if (commits)
		sqlite3_commit_hook(sqlite, count_commit, NULL);
	sqlite3_db_config(sqlite, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
}

static void add_plain_function(sqlite3 *sqlite)
{
	sqlite3_create_function(sqlite, "leader", 0, SQLITE_UTF8, NULL, give_pid, NULL, NULL);
}

struct write {
	const char *sql;
	const char *key;
};

static void write_and_say(void *argument)
{
	const struct write *write = argument;
	struct shmbus_outcome outcome;
	int rc = execute_as(open_as_caller(), write->sql, OPTIONS(.key = write->key), &outcome);

	say(rc < 0 ? rc : outcome.results->row_id);
}

TEST(once, a_robbed_leader_is_named_while_it_has_the_file_locked_and_never_commits)
{
	struct child *first = spawn_candidate(add_freezing_function),
		     *second = spawn_candidate(add_plain_function);
	struct shmbus *bus = open_bus();
	struct shmbus_db *db = open_as_caller();
	struct shmbus_lock *thief = open_lock(bus, shmbus_db_name(db));
	g_autofree char *culprit = g_strdup_printf("pid %d, stopped", first->pid);
	struct child *writer;

	must_succeed(execute(db, CREATE));
	writer = spawn(write_and_say, &(struct write){ "INSERT INTO t(v) VALUES(leader())", NULL });
	await_stop(first);
	acquire(thief, SHMBUS_EXCLUSIVE | SHMBUS_STEAL);
	must_succeed(shmbus_lock_release(thief));
	must_fail(execute_as(db, "DELETE FROM t", OPTIONS(.timeout_ns = 100 * MILLISECOND), NULL),
		  ETIMEDOUT, culprit);
	resume_child(first);
	must(hear(writer) == 1);
	must(query_value(db, "SELECT count(*) FROM t").integer == 1);
	must(query_value(db, "SELECT v FROM t").integer == second->pid);
}

TEST(once, concurrent_writes_share_a_commit_and_each_has_its_own_outcome)
{
	static const struct {
		struct write write;
		int result;
	} cases[] = {
		{ { "INSERT INTO t VALUES(10, 'a')", "twice" }, 10 },
		{ { "INSERT INTO t VALUES(10, 'a')", "twice" }, 10 },
		{ { "INSERT INTO t VALUES(11, 'b'); INSERT INTO t VALUES(1, 'c')", NULL },
		  -EREMOTEIO },
		{ { "INSERT OR ROLLBACK INTO t VALUES(1, 'd')", NULL }, -EREMOTEIO },
		{ { "INSERT INTO child VALUES(99)", NULL }, -EREMOTEIO },
		{ { "INSERT INTO t VALUES(12, 'e')", NULL }, 12 },
		{ { "INSERT INTO t VALUES(13, 'f')", NULL }, 13 },
	};
	struct child *leader, *writers[G_N_ELEMENTS(cases)];
	struct shmbus_db *db = open_as_caller();
	unsigned before;

	commits = shared_memory(sizeof(*commits));
	leader = spawn_candidate(add_freezing_function);
	must_succeed(execute(db, CREATE
			     "; INSERT INTO t VALUES(1, 0);"
			     "CREATE TABLE child(id REFERENCES t DEFERRABLE INITIALLY DEFERRED)"));
	/* All wait in the mailbox. On a machine that is too busy they may still not meet. */
	do {
		must_succeed(execute(db, "DELETE FROM t WHERE id > 10"));
		stop_child(leader);
		for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
			writers[i] = spawn(write_and_say, (void *)&cases[i].write);
			await_futex_sleep(writers[i]->pid);
		}
		before = *commits;
		resume_child(leader);
		for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
			must(hear(writers[i]) == cases[i].result && await_exit(writers[i]) == 0);
		cr_assert_str_eq(
			query_value(db,
				    "SELECT group_concat(v, '') FROM (SELECT v FROM t ORDER BY id)")
				.text,
			"0aef");
	} while (*commits - before > 1);
}

#define COUNTERS 8
#define INCREMENTS 1000
#define KILLS 60

static struct tally {
	atomic_uint repeats;
	atomic_uint increments;
	atomic_uint allowed;
	atomic_bool dies_after_commit;
} *tally;

static int die_if_told(void *, sqlite3 *sqlite, const char *, int pages)
{
	if (atomic_exchange(&tally->dies_after_commit, false))
		kill(getpid(), SIGKILL);
	return pages < 1000 ? SQLITE_OK : sqlite3_wal_checkpoint(sqlite, NULL);
}

/* SQLite sets its own hook after this runs, so ours is set at the first commit. */
static int set_wal_hook(void *sqlite)
{
	sqlite3_wal_hook(sqlite, die_if_told, NULL);
	return 0;
}

static void die_between_commit_and_reply(sqlite3 *sqlite)
{
	sqlite3_commit_hook(sqlite, set_wal_hook, sqlite);
}

static void count_up(void *)
{
	struct shmbus_db *db = open_as_caller();
	struct shmbus_outcome outcome;

	for (int i = 0; i < INCREMENTS; i++) {
		EVENTUALLY(tally->increments < tally->allowed);
		must_succeed(execute_as(db, "UPDATE t SET v = v + 1", OPTIONS(), &outcome));
		tally->repeats += outcome.repeated;
		tally->increments++;
	}
}

TEST(once, eight_counters_reach_exactly_8000_while_leaders_are_killed)
{
	struct child *counters[COUNTERS], *leader, *next;
	struct shmbus_db *db = open_as_caller();

	tally = shared_memory(sizeof(*tally));
	leader = spawn_candidate(die_between_commit_and_reply);
	must_succeed(execute(db, CREATE "; INSERT INTO t VALUES(1, 0)"));
	for (int i = 0; i < COUNTERS; i++)
		counters[i] = spawn(count_up, NULL);
	/* The counters are paced, so that every kill falls among their writes. */
	for (unsigned kills = 0; kills < KILLS; kills++, leader = next) {
		unsigned from;

		next = spawn_candidate(die_between_commit_and_reply);
		tally->dies_after_commit = kills % 2;
		/* Only now, or the counters might have used up the new allowance already. */
		from = tally->increments;
		tally->allowed = from + COUNTERS * INCREMENTS / KILLS - 2 * COUNTERS;
		if (kills % 2) {
			must(await_exit(leader) == 128 + SIGKILL);
		} else {
			EVENTUALLY(tally->increments > from + kills);
			kill_child(leader);
		}
	}
	tally->allowed = UINT_MAX;
	for (int i = 0; i < COUNTERS; i++)
		must(await_exit(counters[i]) == 0);
	must(query_value(db, "SELECT v FROM t").integer == (int64_t)COUNTERS * INCREMENTS);
	must(tally->repeats >= KILLS / 2);
	cr_assert_str_eq(query_value(db, "PRAGMA integrity_check").text, "ok");
}
