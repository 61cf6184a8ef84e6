#include "sqlite/outcome.h"

#include <stdlib.h>

static bool read_result(const struct values *values, size_t *at, struct shmbus_result *result)
{
	size_t first = *at + RESULT_FIELDS, count;

	if (first > values->count ||
	    !values_number(values, *at + FIELD_COLUMNS, values->count, &result->column_count) ||
	    !values_number(values, *at + FIELD_ROWS, values->count, &result->row_count))
		return false;
	count = result->column_count * (result->row_count + 1);
	if (count > values->count - first)
		return false;
	result->changes = values->items[*at + FIELD_CHANGES].integer;
	result->row_id = values->items[*at + FIELD_ROW_ID].integer;
	result->columns = values->items + first;
	result->values = result->columns + result->column_count;
	*at = first + count;
	return true;
}

static int malformed(void)
{
	return fail(-EPROTO, "the database's reply is not whole");
}

int outcome_read(struct outcome_storage *storage, const void *reply, size_t size,
		 struct shmbus_outcome *outcome)
{
	const struct values *values = &storage->values;
	size_t count, repeated;
	int rc = decode(reply, size, &storage->values);

	if (rc < 0)
		return rc;
	if (!values_number(values, FIELD_REPEATED, 1, &repeated) ||
	    !values_number(values, FIELD_RESULTS, values->count, &count))
		return malformed();
	if (count > storage->capacity) {
		struct shmbus_result *grown = reallocarray(storage->results, count, sizeof(*grown));

		if (!grown)
			return fail_no_memory();
		storage->results = grown;
		storage->capacity = count;
	}
	storage->extras = REPLY_FIELDS;
	for (size_t i = 0; i < count; i++)
		if (!read_result(values, &storage->extras, &storage->results[i]))
			return malformed();
	outcome->results = storage->results;
	outcome->result_count = count;
	outcome->repeated = (uint32_t)repeated;
	return 0;
}

void outcome_storage_free(struct outcome_storage *storage)
{
	free(storage->values.items);
	free(storage->results);
}
