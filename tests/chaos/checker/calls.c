/* A plain call runs at most once, its outcome is told truly, and an order key's calls keep their
 * order. */
#include "checker.h"

#include <errno.h>
#include <inttypes.h>

struct call {
	uint64_t number;
	uint64_t order;
	bool may_repeat;
	uint64_t began_at;
	uint64_t started_by;
	unsigned runs;
};

struct run {
	uint64_t time;
	const struct call *call;
};

#define CALL "call %#" PRIx64

static int by_time(const void *left, const void *right)
{
	uint64_t a = ((const struct run *)left)->time, b = ((const struct run *)right)->time;

	return (a > b) - (a < b);
}

static void take_record(GHashTable *calls, GArray *runs, const struct record *record,
			struct totals *totals)
{
	struct call *call = g_hash_table_lookup(calls, (void *)record->object);

	if (record->kind == CALLING) {
		call = g_new(struct call, 1);
		*call = (struct call){
			record->object, record->a, record->b, record->time, NEVER, 0
		};
		g_hash_table_insert(calls, (void *)record->object, call);
		totals->calls++;
		return;
	}
	PROMISE(call, CALL " was never made", record->object);
	if (record->kind == CALLED) {
		call->started_by = record->time;
	} else if (record->kind == HANDLED) {
		PROMISE(!call->runs || call->may_repeat, CALL " ran twice", call->number);
		totals->repeats += call->runs++ > 0;
		g_array_append_vals(runs, &(struct run){ record->time, call }, 1);
	} else {
		PROMISE(record->a || call->runs, CALL " was answered, and never ran", call->number);
		PROMISE(record->b || !call->runs, CALL " ran, and was said not to have",
			call->number);
		PROMISE((int)record->a != -ECONNRESET || !call->may_repeat,
			CALL " was not sent again", call->number);
		totals->unknown_outcomes += (int)record->a == -ECONNRESET;
	}
}

void check_calls(const struct round *round, struct totals *totals)
{
	g_autoptr(GHashTable) calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct run));
	uint64_t latest_beginning[ORDER_KEYS + 1] = {};

	for (enum record_kind kind = CALLING; kind <= ANSWERED; kind++)
		for (unsigned worker = 1; worker < round->count; worker++)
			FOR_EACH_RECORD(record, &round->histories[worker])
				if (record->kind == kind)
					take_record(calls, runs, record, totals);
	g_array_sort(runs, by_time);
	for (guint i = 0; i < runs->len; i++) {
		const struct call *call = g_array_index(runs, struct run, i).call;

		PROMISE(!call->order || call->started_by > latest_beginning[call->order],
			CALL " ran after a later one", call->number);
		latest_beginning[call->order] = MAX(latest_beginning[call->order], call->began_at);
	}
}
