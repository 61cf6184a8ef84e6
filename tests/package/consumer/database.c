/* Run a query through the database layer, and print its result. */
#include <inttypes.h>
#include <shmbus/sqlite.h>
#include <stdio.h>

int main(void)
{
	struct shmbus_value factor = shmbus_integer(7);
	struct shmbus_statement query = { "SELECT 6 * ?", &factor, 1 };
	struct shmbus_outcome outcome;
	struct shmbus_db *db = NULL;
	struct shmbus *bus;
	int failed = shmbus_open(NULL, NULL, &bus) || shmbus_db_open(bus, "test.db", NULL, &db) ||
		     shmbus_db_query(db, &query, 1, NULL, &outcome);

	if (failed)
		fprintf(stderr, "%s\n", shmbus_last_error());
	else
		printf("%" PRId64 "\n", outcome.results->values->integer);
	shmbus_db_close(db);
	shmbus_close(bus);
	return failed;
}
