/* One row of the table: a case, and how it compares with its baseline. */
#ifndef PERF_BENCHMARK_H
#define PERF_BENCHMARK_H

#include "harness.h"
#include "locks.h"
#include "messages.h"

#include <stdio.h>

struct result {
	char own[48];
	char baseline[48];
	double ratio;
	char target[48];
	bool missed;
};

struct benchmark {
	const char *name;
	void (*run)(const struct benchmark *benchmark, double line, struct result *result);
	struct stream stream;
	/* NULL for plain receives with the default settings. */
	const struct transport *transport;
	const struct locker *locker;
	unsigned processes;
	bool by_kill;
	/* For the rest: the bytes of a request or value, and how many keys or calls in flight. */
	size_t size;
	unsigned count;
	/* The ratio to reach, or 0. */
	double target;
};

#define PRINT(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

/* Each ends with one that has no name. */
extern const struct benchmark message_benchmarks[], lock_benchmarks[], call_benchmarks[],
	database_benchmarks[], store_benchmarks[], cache_benchmarks[];

void judge_speedup(const struct benchmark *benchmark, double ratio, struct result *result);

/* Both are nanoseconds. */
void compare_times(const struct benchmark *benchmark, double own, const char *peer_name,
		   double peer, struct result *result);

/* The median, over short runs that take `seconds` in all, of the nanoseconds that a step takes. */
double time_steps(void (*step)(void *context), void *context, double seconds);

#endif
