/* The database's messages: what is decoded encodes to the same bytes, and results lie within it. */
#include "fuzz.h"
#include "sqlite/outcome.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct outcome_storage storage = {};
	struct shmbus_outcome outcome = {};
	struct encoder again = {};

	if (decode(data, size, &storage.values) == 0) {
		for (size_t i = 0; i < storage.values.count; i++)
			encode(&again, storage.values.items[i]);
		require(again.data && again.size == size && memcmp(again.data, data, size) == 0);
	}
	outcome_read(&storage, data, size, &outcome);
	for (const struct shmbus_result *result = outcome.results;
	     result && result < outcome.results + outcome.result_count; result++)
		require(result->values + result->row_count * result->column_count <=
			storage.values.items + storage.values.count);
	outcome_storage_free(&storage);
	free(again.data);
	return 0;
}
