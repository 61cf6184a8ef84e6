/* The database. Each worker counts its own writes in a row, and all of them in another. */
#include "worker.h"

#include <errno.h>

static const char setup[] = "CREATE TABLE IF NOT EXISTS counts(writer INTEGER PRIMARY KEY, n)";
static const char increment[] =
	"INSERT INTO counts VALUES(?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n;"
	"INSERT INTO counts VALUES(0, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n";
static const char total[] = "SELECT coalesce(max(n), 0) FROM counts WHERE writer = 0";

void database_open(struct worker *worker)
{
	/* Far longer than a worker lives, and yet the log is pruned in a long run. */
	struct shmbus_db_options options = { .size = sizeof(options),
					     .flags = roll(worker, 2) ? SHMBUS_NEVER_LEAD : 0,
					     .retention_ns = 150000 * MILLISECOND,
					     .setup = setup };

	if (roll(worker, 3))
		return;
	REQUIRE(shmbus_db_open(worker->bus, "chaos.db", &options, &worker->db) == 0);
	REQUIRE(shmbus_cache_open(worker->bus, shmbus_db_name(worker->db), NULL,
				  &worker->db_cache) == 0);
}

void database_close(struct worker *worker)
{
	shmbus_cache_close(worker->db_cache);
	shmbus_db_close(worker->db);
}

static uint64_t number_in(const struct shmbus_outcome *outcome, size_t result)
{
	return (uint64_t)outcome->results[result].values[0].integer;
}

/* One that timed out is made again under its key, or looked up, until it is known to have happened.
 */
static void write_once(struct worker *worker, struct shmbus_call_options options)
{
	uint64_t id = shmbus_client_id(worker->bus);
	g_autofree char *key =
		g_strdup_printf("%" G_GUINT64_FORMAT ".%" G_GUINT64_FORMAT, id, worker->db_writes);
	struct shmbus_value writer = shmbus_integer((int64_t)id);
	struct shmbus_outcome outcome;
	int rc;

	options.key = key;
	if (worker->db_write_is_open && !roll(worker, 4))
		rc = shmbus_db_lookup(
			worker->db, key,
			&(struct shmbus_call_options){ .size = sizeof(options),
						       .timeout_ns = options.timeout_ns },
			&outcome);
	else
		rc = shmbus_db_execute(worker->db,
				       &(struct shmbus_statement){ increment, &writer, 1 }, 1,
				       &options, &outcome);
	REQUIRE(rc == 0 || rc == -ETIMEDOUT || (rc == -ENOENT && worker->db_write_is_open));
	worker->db_write_is_open = rc < 0;
	if (rc < 0)
		return;
	REQUIRE(number_in(&outcome, 0) == ++worker->db_writes);
	history_add(WROTE, DATABASE_TOTAL, number_in(&outcome, 1), outcome.repeated, 0);
}

static void read_total(struct worker *worker, const struct shmbus_call_options *options)
{
	struct shmbus_statement query = { .sql = total };
	uint64_t before = history_now();
	struct shmbus_outcome outcome;
	int rc = roll(worker, 4) ? shmbus_db_query_cached(worker->db, worker->db_cache, &query, 1,
							  options, &outcome)
				 : shmbus_db_query(worker->db, &query, 1, options, &outcome);

	REQUIRE(rc == 0 || rc == -ETIMEDOUT);
	if (rc == 0)
		history_add(READ, DATABASE_TOTAL, number_in(&outcome, 0), before, 0);
}

void database_step(struct worker *worker)
{
	struct shmbus_call_options options = { .size = sizeof(options),
					       .timeout_ns = 1 + roll(worker, 10 * MILLISECOND) };

	if (worker->db && roll(worker, 2))
		write_once(worker, options);
	else if (worker->db)
		read_total(worker, &options);
}
