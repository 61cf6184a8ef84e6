/* No read gives a version older than one that had been written before it began. */
#include "checker.h"

#include <inttypes.h>

struct moment {
	uint64_t time;
	const struct record *record;
};

static int by_time(const void *left, const void *right)
{
	uint64_t a = ((const struct moment *)left)->time, b = ((const struct moment *)right)->time;

	return (a > b) - (a < b);
}

void check_values(const struct round *round, struct totals *totals)
{
	g_autoptr(GArray) moments = g_array_new(false, false, sizeof(struct moment));
	uint64_t newest[DATABASE_TOTAL + 1] = {};

	for (unsigned worker = 1; worker < round->count; worker++) {
		FOR_EACH_RECORD(record, &round->histories[worker]) {
			struct moment moment = { record->kind == READ ? record->b : record->time,
						 record };

			if (record->kind == READ || record->kind == WROTE)
				g_array_append_val(moments, moment);
		}
	}
	g_array_sort(moments, by_time);
	for (guint i = 0; i < moments->len; i++) {
		const struct record *record = g_array_index(moments, struct moment, i).record;

		if (record->kind == WROTE)
			newest[record->object] = MAX(newest[record->object], record->a);
		PROMISE(record->kind == WROTE || record->a >= newest[record->object],
			"value %" PRIu64 " was read stale", record->object);
		totals->reads += record->kind == READ;
		if (record->kind == WROTE && record->object == DATABASE_TOTAL) {
			totals->commits++;
			totals->stored_replies += record->b;
		}
	}
}
