/* The judge of a chaos round. It knows the promises, and nothing of the library. */
#ifndef CHAOS_CHECKER_H
#define CHAOS_CHECKER_H

#include "../history.h"

#include <glib.h>

#define NEVER UINT64_MAX

struct history {
	const struct record *records;
	size_t count;
	/* 0 if it was killed before it said. */
	uint64_t client;
	uint64_t leaving_at;
	uint64_t killed_at;
};

/* By worker number; the first is the conductor's. */
struct round {
	struct history *histories;
	unsigned count;
};

/* What passes from round to round, in the file "totals.bin". */
struct totals {
	uint64_t posts;
	uint64_t deliveries;
	uint64_t gaps;
	uint64_t grants;
	uint64_t deaths_told;
	uint64_t thefts;
	uint64_t reads, commits, stored_replies;
	uint64_t calls;
	uint64_t repeats;
	uint64_t unknown_outcomes;
	uint64_t highest_tokens[LOCKS];
};

#define PROMISE(condition, ...) ((condition) ? (void)0 : broken(__VA_ARGS__))
[[gnu::format(printf, 1, 2)]] [[noreturn]] void broken(const char *format, ...);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `record` */
#define FOR_EACH_RECORD(record, history)                                                           \
	for (const struct record *record = (history)->records;                                     \
	     (record) < (history)->records + (history)->count; (record)++)
/* NOLINTEND(bugprone-macro-parentheses) */

void check_messages(const struct round *round, struct totals *totals);
void check_locks(const struct round *round, struct totals *totals);

void check_values(const struct round *round, struct totals *totals);
void check_calls(const struct round *round, struct totals *totals);

#endif
