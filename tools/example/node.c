/* The file to copy: all that the demo's processes do with shmbus. Nothing in it knows who leads. */
#include "node.h"

#include <err.h>
#include <stdlib.h>

static void must(int rc)
{
	if (rc < 0)
		errx(EXIT_FAILURE, "%s", shmbus_last_error());
}

struct node node_open(const char *bus_name, const char *label, const char *path)
{
	struct shmbus_options options = { .size = sizeof(options), .label = label };
	struct shmbus_statement schema = {
		.sql = "CREATE TABLE IF NOT EXISTS stock(item INTEGER PRIMARY KEY, level INTEGER)"
	};
	struct node node;

	must(shmbus_open(bus_name, &options, &node.bus));
	/* This also offers to be the one process that has the file open. */
	must(shmbus_db_open(node.bus, path, NULL, &node.db));
	must(shmbus_cache_open(node.bus, shmbus_db_name(node.db), NULL, &node.cache));
	must(shmbus_db_execute(node.db, &schema, 1, NULL, NULL));
	return node;
}

void node_close(struct node node)
{
	shmbus_cache_close(node.cache);
	shmbus_db_close(node.db);
	shmbus_close(node.bus);
}

/* It stays in this process until any process writes to the table. */
int64_t node_read_stock(struct node node, int64_t item)
{
	struct shmbus_value parameter = shmbus_integer(item);
	struct shmbus_statement query = { "SELECT level FROM stock WHERE item = ?", &parameter, 1 };
	struct shmbus_outcome outcome;

	must(shmbus_db_query_cached(node.db, node.cache, &query, 1, NULL, &outcome));
	return outcome.results->row_count ? outcome.results->values->integer : 0;
}

/* It happens exactly once, even if the leader dies between its commit and its reply. */
int64_t node_add_stock(struct node node, int64_t item, uint32_t *repeated)
{
	struct shmbus_value parameter = shmbus_integer(item);
	struct shmbus_statement add = { "INSERT INTO stock VALUES(?, 1) ON CONFLICT DO UPDATE SET "
					"level = level + 1 RETURNING level",
					&parameter, 1 };
	struct shmbus_outcome outcome;

	must(shmbus_db_execute(node.db, &add, 1, NULL, &outcome));
	*repeated = outcome.repeated;
	return outcome.results->values->integer;
}
