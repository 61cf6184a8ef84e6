/* SQLite through a leader, beside processes that open the file themselves. Both sync in full. */
#include "cases.h"

#include <shmbus/sqlite.h>
#include <sqlite3.h>
#include <unistd.h>

#define WRITING_NS 1000000000
#define READING_SECONDS 0.3
#define ROWS 1000

#define UPDATE "UPDATE t SET v = v + 1 WHERE id = ?"
#define SELECT "SELECT id, v FROM t WHERE id = ?"

/* One process's way to the file: a handle, or else a connection and its statement. */
struct user {
	struct shmbus *bus;
	struct shmbus_db *db;
	struct shmbus_cache *cache;
	sqlite3 *sqlite;
	sqlite3_stmt *statement;
	int64_t steps;
};

struct contest {
	bool is_direct;
	unsigned processes;
	atomic_uint opened;
	atomic_uint finished;
	atomic_long writes;
};

static void open_directly(struct user *user, const char *setup, const char *sql)
{
	require(sqlite3_open(disk_path("perf.db"), &user->sqlite) == SQLITE_OK &&
			sqlite3_busy_timeout(user->sqlite, 60000) == SQLITE_OK &&
			sqlite3_exec(user->sqlite, setup, NULL, NULL, NULL) == SQLITE_OK &&
			sqlite3_prepare_v2(user->sqlite, sql, -1, &user->statement, NULL) ==
				SQLITE_OK,
		"cannot open the database");
}

static void open_on_bus(struct user *user)
{
	user->bus = open_scratch_bus();
	must(shmbus_db_open(user->bus, disk_path("perf.db"), NULL, &user->db));
}

static void close_user(struct user *user)
{
	sqlite3_finalize(user->statement);
	sqlite3_close(user->sqlite);
	shmbus_cache_close(user->cache);
	shmbus_db_close(user->db);
	shmbus_close(user->bus);
}

static void make_file(void)
{
	struct user user = {};

	unlink(disk_path("perf.db"));
	open_directly(&user,
		      "PRAGMA journal_mode = WAL; CREATE TABLE t(id INTEGER PRIMARY KEY, v);"
		      "WITH n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n LIMIT 1000) INSERT INTO t "
		      "SELECT i, 0 FROM n",
		      "");
	close_user(&user);
}

static int64_t sum_of_file(void)
{
	struct user user = {};
	int64_t sum;

	open_directly(&user, "", "SELECT sum(v) FROM t");
	sqlite3_step(user.statement);
	sum = sqlite3_column_int64(user.statement, 0);
	close_user(&user);
	return sum;
}

static void write_once(struct user *user)
{
	struct shmbus_value id = shmbus_integer(user->steps++ * 7 % ROWS);

	if (user->db) {
		must(shmbus_db_execute(user->db, &(struct shmbus_statement){ UPDATE, &id, 1 }, 1,
				       NULL, NULL));
		return;
	}
	sqlite3_bind_int64(user->statement, 1, id.integer);
	require(sqlite3_step(user->statement) == SQLITE_DONE, "a direct write failed");
	sqlite3_reset(user->statement);
}

static void write_for_a_while(void *context, unsigned)
{
	struct contest *contest = context;
	struct user user = {};

	unpin();
	if (contest->is_direct)
		open_directly(&user, "PRAGMA synchronous = FULL", UPDATE);
	else
		open_on_bus(&user);
	meet(&contest->opened, contest->processes);
	/* Only what ends in time counts, so that SQLite's last busy sleeps do not count against it.
	 */
	for (int64_t end = now_ns() + WRITING_NS; write_once(&user), now_ns() < end;)
		;
	contest->writes += user.steps;
	meet(&contest->finished, contest->processes);
	close_user(&user);
}

static double writes_per_second(unsigned processes, bool is_direct)
{
	struct contest *contest = shared_new(sizeof(*contest));
	long writes;

	make_file();
	contest->is_direct = is_direct;
	contest->processes = processes;
	run_processes(processes, write_for_a_while, contest);
	writes = contest->writes;
	shared_free(contest, sizeof(*contest));
	require(sum_of_file() == writes, "a write was lost or doubled");
	return (double)(writes - processes) * 1e9 / WRITING_NS;
}

static void writes(const struct benchmark *benchmark, struct result *result)
{
	double own = writes_per_second(benchmark->processes, false),
	       direct = writes_per_second(benchmark->processes, true);

	*result = (struct result){ result->line,
				   { .value = own, .unit = PER_SECOND },
				   { .value = direct, .unit = PER_SECOND },
				   "direct" };
}

static void read_once(void *context)
{
	struct user *user = context;
	struct shmbus_value id = shmbus_integer(user->steps++ * 7 % ROWS);
	struct shmbus_statement query = { SELECT, &id, 1 };
	struct shmbus_outcome outcome;

	if (user->db) {
		must(user->cache ? shmbus_db_query_cached(user->db, user->cache, &query, 1, NULL,
							  &outcome)
				 : shmbus_db_query(user->db, &query, 1, NULL, &outcome));
		require(outcome.results->values->integer == id.integer, "a row is wrong");
		return;
	}
	sqlite3_bind_int64(user->statement, 1, id.integer);
	require(sqlite3_step(user->statement) == SQLITE_ROW &&
			sqlite3_column_int64(user->statement, 0) == id.integer,
		"a row is wrong");
	sqlite3_reset(user->statement);
}

static void lead(void *ready, unsigned)
{
	open_on_bus(&(struct user){});
	meet(ready, 2);
	pause();
}

static void compare_reads(bool cached, struct result *result)
{
	atomic_uint *ready = shared_new(sizeof(*ready));
	struct user user = {}, direct = {};
	pid_t leader;
	double own;

	make_file();
	leader = spawn(1, lead, ready);
	meet(ready, 2);
	open_on_bus(&user);
	if (cached)
		must(shmbus_cache_open(user.bus, shmbus_db_name(user.db), NULL, &user.cache));
	own = time_steps(read_once, &user, READING_SECONDS);
	close_user(&user);
	dismiss(leader);
	open_directly(&direct, "", SELECT);
	compare_times(result, own, "direct", time_steps(read_once, &direct, READING_SECONDS));
	close_user(&direct);
	shared_free(ready, sizeof(*ready));
}

static void reads(const struct benchmark *, struct result *result)
{
	compare_reads(false, result);
}

static void cached_reads(const struct benchmark *, struct result *result)
{
	compare_reads(true, result);
}

const struct benchmark database_benchmarks[] = {
	{ "sqlite, 1 writer", writes, .processes = 1 },
	{ "sqlite, 8 writers", writes, .processes = 8, .faster = 3 },
	{ "sqlite, 50 writers", writes, .processes = 50 },
	{ "sqlite, 500 writers", writes, .processes = 500 },
	{ "sqlite, read a row", reads, .processes = 1 },
	{ "sqlite, read a row, cached", cached_reads, .processes = 1 },
	{},
};
