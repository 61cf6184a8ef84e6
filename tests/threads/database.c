/* One database from many threads, each of which leads it for a while. */
#include "scenario.h"

#define THREADS 3
#define ROUNDS 300
#define ROUNDS_PER_HANDLE 50

static int64_t first_value(const struct shmbus_outcome *outcome)
{
	return outcome->results->values->integer;
}

struct table {
	struct shmbus *bus;
	struct shmbus_cache *cache;
};

static void add_and_read(void *context, unsigned)
{
	struct shmbus_call_options options = { .size = sizeof(options), .timeout_ns = PATIENCE };
	struct table *table = context;
	struct shmbus_db *db = NULL;

	for (int i = 0; i < ROUNDS; i++) {
		struct shmbus_outcome outcome;
		int64_t written;

		if (i % ROUNDS_PER_HANDLE == 0) {
			shmbus_db_close(db);
			db = open_database(table->bus);
		}
		must_succeed(shmbus_db_execute(db, STATEMENT("UPDATE t SET n = n + 1 RETURNING n"),
					       &options, &outcome));
		written = first_value(&outcome);
		must_succeed(shmbus_db_query_cached(db, table->cache, STATEMENT("SELECT n FROM t"),
						    &options, &outcome));
		must(first_value(&outcome) >= written);
	}
	shmbus_db_close(db);
}

SCENARIO(database, writes_happen_once_and_are_read_back_across_terms)
{
	struct shmbus_db *db = open_database(bus);
	struct table table = { .bus = bus };
	struct shmbus_outcome outcome;

	must_succeed(shmbus_cache_open(bus, shmbus_db_name(db), NULL, &table.cache));
	shmbus_db_close(db);
	crew_join(crew_start(THREADS, add_and_read, &table));
	db = open_database(bus);
	must_succeed(shmbus_db_query(db, STATEMENT("SELECT n FROM t"), NULL, &outcome));
	must(first_value(&outcome) == (int64_t)THREADS * ROUNDS);
	shmbus_db_close(db);
	shmbus_cache_close(table.cache);
}
