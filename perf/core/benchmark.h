/* One row of the table: a case, its baseline from the same run, and the ratio that is wanted. */
#ifndef PERF_BENCHMARK_H
#define PERF_BENCHMARK_H

#include "harness.h"
#include "locks.h"
#include "messages.h"

#include <stdio.h>

enum unit { NANOSECONDS, PER_SECOND, BYTES_PER_SECOND };

struct figure {
	double value;
	enum unit unit;
	/* For a latency, whose value is the median; otherwise 0. */
	double p99;
	double p999;
};

struct result {
	/* One cache line's trip between the cores, taken just before. */
	double line;
	struct figure own;
	struct figure baseline;
	const char *baseline_name;
};

struct job;

/* A table ends with one that has no name. */
struct benchmark {
	const char *name;
	void (*run)(const struct benchmark *benchmark, struct result *result);
	/* At most one of these: how many times faster shmbus must be, or how many times as long it
	 * may take. */
	double faster;
	double within;
	/* The rest is for `run`. Where shmbus's side is NULL, it has the default settings. */
	const struct transport *transport, *peer_transport;
	const struct locker *locker, *peer_locker;
	/* The peer's is the same unless it is given. */
	struct stream stream, peer_stream;
	size_t size;
	unsigned count;
	unsigned processes;
	bool by_kill;
	void (*work)(struct job *job);
};

/* The ways to run one that any table can use. */
void latency_against_line(const struct benchmark *benchmark, struct result *result);
void latency_against_peer(const struct benchmark *benchmark, struct result *result);
void stream_against_peer(const struct benchmark *benchmark, struct result *result);
void uncontended_against_peer(const struct benchmark *benchmark, struct result *result);
void handover_against_peer(const struct benchmark *benchmark, struct result *result);
void call_against_socket(const struct benchmark *benchmark, struct result *result);
/* With an order key, since the socket's calls are in order too. */
void ordered_call_against_socket(const struct benchmark *benchmark, struct result *result);

/* Both are nanoseconds. */
void compare_times(struct result *result, double own, const char *baseline_name, double baseline);

/* The median, over short runs that take `seconds` in all, of the nanoseconds that a step takes. */
double time_steps(void (*step)(void *context), void *context, double seconds);

#endif
