/* Mutual exclusion, queue order, rising tokens, and the news of a death. */
#include "checker.h"

#include <errno.h>
#include <inttypes.h>
#include <shmbus.h>

struct hold {
	uint64_t token;
	uint64_t client;
	unsigned flags;
	enum shmbus_previous previous;
	uint64_t asked_at;
	/* A time by which it was surely in the queue. */
	uint64_t queued_by;
	uint64_t granted_at;
	/* Before the release, the close or the kill. */
	uint64_t ended_at;
	bool died;
	/* Its release said so, or it never got to say. */
	bool may_be_robbed;
};

#define HOLD "token %" PRIu64 " of lock %u"

static void gather_holds(const struct history *history, unsigned lock, GArray *holds)
{
	struct hold asked = {}, *held = NULL;

	FOR_EACH_RECORD(record, history) {
		if (record->object != lock)
			continue;
		if (record->kind == ASKING) {
			held = NULL;
			asked = (struct hold){ .client = history->client,
					       .flags = (unsigned)record->a,
					       .asked_at = record->time,
					       .queued_by = NEVER,
					       .ended_at =
						       MIN(history->leaving_at, history->killed_at),
					       .died = history->leaving_at == NEVER,
					       .may_be_robbed = lock == STOLEN_LOCK };
		} else if (record->kind == QUEUED) {
			asked.queued_by = record->time;
		} else if (record->kind == GRANTED) {
			asked.token = record->a;
			asked.previous = (enum shmbus_previous)record->b;
			asked.granted_at = record->time;
			asked.queued_by = MIN(asked.queued_by, record->time);
			g_array_append_val(holds, asked);
			held = &g_array_index(holds, struct hold, holds->len - 1);
		} else if (record->kind == RELEASING && held) {
			held->ended_at = MIN(held->ended_at, record->time);
			held->died = false;
		} else if (record->kind == RELEASED && held) {
			held->may_be_robbed = (int)record->a == -ENOLCK;
		}
	}
}

static int by_token(const void *left, const void *right)
{
	uint64_t a = ((const struct hold *)left)->token, b = ((const struct hold *)right)->token;

	return (a > b) - (a < b);
}

static void check_holds(const GArray *holds, unsigned lock, struct totals *totals)
{
	/* The latest of each among the holds with lower tokens. */
	uint64_t any_end = 0, exclusive_end = 0, any_ask = 0, queued_ask = 0;

	for (guint i = 0; i < holds->len; i++) {
		const struct hold *hold = &g_array_index(holds, struct hold, i),
				  *before = i ? hold - 1 : NULL;
		bool exclusive = hold->flags != SHMBUS_SHARED, steals = hold->flags & SHMBUS_STEAL;

		PROMISE(hold->token > totals->highest_tokens[lock] && hold->granted_at > any_ask,
			HOLD " did not rise", hold->token, lock);
		PROMISE(hold->granted_at > (exclusive ? any_end : exclusive_end),
			HOLD " was held together with another", hold->token, lock);
		PROMISE(steals || hold->queued_by > queued_ask, HOLD " was overtaken", hold->token,
			lock);
		PROMISE(!before || !before->died || before->flags == SHMBUS_SHARED ||
				before->may_be_robbed || hold->previous == SHMBUS_PREVIOUS_DIED,
			HOLD " was not told of a death", hold->token, lock);
		totals->highest_tokens[lock] = hold->token;
		any_ask = MAX(any_ask, hold->asked_at);
		queued_ask = steals ? queued_ask : MAX(queued_ask, hold->asked_at);
		if (!hold->may_be_robbed) {
			any_end = MAX(any_end, hold->ended_at);
			exclusive_end =
				exclusive ? MAX(exclusive_end, hold->ended_at) : exclusive_end;
		}
		totals->grants++;
		totals->deaths_told += hold->previous == SHMBUS_PREVIOUS_DIED;
		totals->thefts += steals;
	}
}

static void check_sightings(const struct history *history, GArray *terms)
{
	uint64_t latest = 0;

	FOR_EACH_RECORD(record, history) {
		guint index;

		if (record->kind != SAW_LEADER)
			continue;
		PROMISE(g_array_binary_search(terms, &(struct hold){ .token = record->a }, by_token,
					      &index) &&
				g_array_index(terms, struct hold, index).client == record->b &&
				record->a >= latest,
			HOLD " was seen to lead, and did not", record->a, ELECTION);
		latest = record->a;
	}
}

void check_locks(const struct round *round, struct totals *totals)
{
	for (unsigned lock = 0; lock < LOCKS; lock++) {
		g_autoptr(GArray) holds = g_array_new(false, false, sizeof(struct hold));

		for (unsigned worker = 1; worker < round->count; worker++)
			gather_holds(&round->histories[worker], lock, holds);
		g_array_sort(holds, by_token);
		check_holds(holds, lock, totals);
		for (unsigned worker = 1; lock == ELECTION && worker < round->count; worker++)
			check_sightings(&round->histories[worker], holds);
	}
}
