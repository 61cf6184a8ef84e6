/* Running the scenarios, each on a bus of its own. The options are those of GLib's tests. */
#include "scenario.h"

#include <stdio.h>
#include <unistd.h>

#define SCENARIOS_MAX 256
#define SCENARIO_SECONDS_MAX 100
/* ThreadSanitizer clears its shadow of each mapping. */
#define BUS_SIZE (UINT64_C(256) << 20)

static struct scenario {
	const char *path;
	void (*body)(struct shmbus *bus);
} scenarios[SCENARIOS_MAX];
static size_t scenario_count;

void scenario_add(const char *path, void (*body)(struct shmbus *bus))
{
	must(scenario_count < SCENARIOS_MAX);
	scenarios[scenario_count++] = (struct scenario){ path, body };
}

void give_up(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: %s (last error: %s)\n", file, line, what, shmbus_last_error());
	_exit(1);
}

struct shmbus *open_bus(void)
{
	struct shmbus_options options = { .size = sizeof(options), .max_size = BUS_SIZE };
	struct shmbus *bus;

	must_succeed(shmbus_open(NULL, &options, &bus));
	return bus;
}

struct shmbus_channel *open_channel(struct shmbus *bus, const char *name, uint32_t flags)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = flags };
	struct shmbus_channel *channel;

	must_succeed(shmbus_channel_open(bus, name, &options, &channel));
	return channel;
}

struct shmbus_lock *open_lock(struct shmbus *bus, const char *name)
{
	struct shmbus_lock *lock;

	must_succeed(shmbus_lock_open(bus, name, &lock));
	return lock;
}

struct shmbus_election *open_election(struct shmbus *bus, const char *name)
{
	struct shmbus_election *election;

	must_succeed(shmbus_election_open(bus, name, &election));
	return election;
}

static char database_path[PATH_MAX];

struct shmbus_db *open_database(struct shmbus *bus)
{
	struct shmbus_call_options options = { .size = sizeof(options), .timeout_ns = PATIENCE };
	struct shmbus_db *db;

	must_succeed(shmbus_db_open(bus, database_path, NULL, &db));
	must_succeed(shmbus_db_execute(
		db, STATEMENT("CREATE TABLE IF NOT EXISTS t AS SELECT 0 AS n"), &options, NULL));
	return db;
}

static void play(const void *scenario)
{
	struct shmbus *bus = open_bus();

	snprintf(database_path, sizeof(database_path), "%s/%td.db", getenv("SHMBUS_TEST_DIR"),
		 (const struct scenario *)scenario - scenarios);
	alarm(SCENARIO_SECONDS_MAX);
	((const struct scenario *)scenario)->body(bus);
	must_succeed(shmbus_check(bus, NULL, NULL));
	shmbus_close(bus);
	must_succeed(shmbus_destroy(NULL));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	/* tests/threads/run sets it, which keeps the user's own bus out of this. */
	must(getenv("SHMBUS_TEST_DIR"));
	must(g_setenv("SHMBUS_DIR", getenv("SHMBUS_TEST_DIR"), true));
	g_unsetenv("SHMBUS");
	for (size_t i = 0; i < scenario_count; i++)
		g_test_add_data_func(scenarios[i].path, &scenarios[i], play);
	return g_test_run();
}
