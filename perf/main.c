/*
 * The benchmark table. Each figure stands beside a baseline taken just before or after it, since
 * only their ratio means much on a shared machine. Arguments select cases by the start of their
 * names. The exit status is 1 if a target is missed.
 */
#include "harness.h"
#include "line.h"
#include "locks.h"
#include "messages.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define TRIPS 200000
#define SLOW_TRIPS 5000
#define STREAM_SECONDS 0.4
/* A hypervisor can move the cores apart at any time. A case during which it did is repeated. */
#define LINE_DRIFT_MAX 0.2
#define ATTEMPTS 5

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
	/* The ratio to reach, or 0. */
	double target;
};

#define PRINT(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

static const struct transport *transport_of(const struct benchmark *benchmark)
{
	return benchmark->transport ? benchmark->transport : &shmbus_transport;
}

static void judge_speedup(const struct benchmark *benchmark, double ratio, struct result *result)
{
	result->ratio = ratio;
	if (benchmark->target == 0)
		return;
	PRINT(result->target, ">= %g x", benchmark->target);
	result->missed = ratio < benchmark->target;
}

static void latency_against_line(const struct benchmark *benchmark, double line,
				 struct result *result)
{
	struct latency own =
		measure_latency(transport_of(benchmark), benchmark->stream.size, TRIPS);

	PRINT(result->own, "%.0f / %.0f / %.0f ns", own.p50, own.p99, own.p999);
	PRINT(result->baseline, "line %.0f ns", line);
	result->ratio = own.p50 / line;
	if (benchmark->target == 0)
		return;
	PRINT(result->target, "<= %g x + 20 ns", benchmark->target);
	result->missed = own.p50 > benchmark->target * line + 20;
}

static void latency_asleep(const struct benchmark *benchmark, double line, struct result *result)
{
	size_t size = benchmark->stream.size;
	bool in_epoll = benchmark->transport == &shmbus_epoll_transport;
	struct latency own = measure_latency(benchmark->transport, size, SLOW_TRIPS);
	struct latency peer =
		measure_latency(in_epoll ? &pipe_transport : &zeromq_transport, size, SLOW_TRIPS);

	(void)line;
	PRINT(result->own, "%.1f / %.1f / %.1f us", own.p50 / 1e3, own.p99 / 1e3, own.p999 / 1e3);
	PRINT(result->baseline, "%s %.0f / %.0f / %.0f us", in_epoll ? "pipe" : "ZeroMQ",
	      peer.p50 / 1e3, peer.p99 / 1e3, peer.p999 / 1e3);
	judge_speedup(benchmark, peer.p50 / own.p50, result);
}

static void throughput(const struct benchmark *benchmark, double line, struct result *result)
{
	double own = measure_throughput(transport_of(benchmark), benchmark->stream, STREAM_SECONDS);
	double peer = measure_throughput(&zeromq_transport, benchmark->stream, STREAM_SECONDS);
	bool in_bytes = benchmark->stream.size >= 1024;
	double scale = in_bytes ? (double)benchmark->stream.size / 1e9 : 1e-6;
	const char *unit = in_bytes ? "GB/s" : "M/s";

	(void)line;
	PRINT(result->own, "%.1f %s", own * scale, unit);
	PRINT(result->baseline, "ZeroMQ %.1f %s", peer * scale, unit);
	judge_speedup(benchmark, own / peer, result);
}

static void compare_times(const struct benchmark *benchmark, double own, double peer,
			  struct result *result)
{
	bool short_times = own < 1000;

	PRINT(result->own, short_times ? "%.1f ns" : "%.1f us", short_times ? own : own / 1e3);
	PRINT(result->baseline, short_times ? "flock %.0f ns" : "flock %.1f us",
	      short_times ? peer : peer / 1e3);
	judge_speedup(benchmark, peer / own, result);
}

static void uncontended(const struct benchmark *benchmark, double line, struct result *result)
{
	(void)line;
	compare_times(benchmark, measure_uncontended(benchmark->locker),
		      measure_uncontended(&flock_locker), result);
}

static void contended(const struct benchmark *benchmark, double line, struct result *result)
{
	(void)line;
	compare_times(benchmark, measure_contended(&shmbus_locker, benchmark->processes),
		      measure_contended(&flock_locker, benchmark->processes), result);
}

static void handover(const struct benchmark *benchmark, double line, struct result *result)
{
	(void)line;
	compare_times(benchmark, measure_handover(&shmbus_locker, benchmark->by_kill),
		      measure_handover(&flock_locker, benchmark->by_kill), result);
}

static const struct benchmark benchmarks[] = {
	{ "latency 8 B, spinning", latency_against_line, .stream.size = 8, .target = 1.3 },
	{ "latency 64 B, spinning", latency_against_line, .stream.size = 64, .target = 2 },
	{ "latency 64 B, next event",
	  latency_against_line,
	  { .size = 64 },
	  .transport = &shmbus_event_transport },
	{ "latency 8 B, asleep",
	  latency_asleep,
	  { .size = 8 },
	  .transport = &shmbus_sleeping_transport },
	{ "latency 64 B, asleep",
	  latency_asleep,
	  { .size = 64 },
	  .transport = &shmbus_sleeping_transport },
	{ "latency 64 B, epoll",
	  latency_asleep,
	  { .size = 64 },
	  .transport = &shmbus_epoll_transport },
	{ "stream 1 to 1, 8 B", throughput, .stream = { 8, 1, 1, 1 } },
	{ "stream 1 to 1, 64 B", throughput, .stream = { 64, 1, 1, 1 }, .target = 5 },
	{ "stream 1 to 1, 64 B x 32", throughput, .stream = { 64, 32, 1, 1 } },
	{ "stream 64 B, next event",
	  throughput,
	  { 64, 1, 1, 1 },
	  .transport = &shmbus_event_transport },
	{ "stream 64 B, epoll", throughput, { 64, 1, 1, 1 }, .transport = &shmbus_epoll_transport },
	{ "stream 1 to 1, 1000 B", throughput, .stream = { 1000, 1, 1, 1 } },
	{ "stream 1 to 1, 20 kB", throughput, .stream = { 20000, 1, 1, 1 } },
	{ "stream 1 to 1, 16 MiB", throughput, .stream = { SHMBUS_MESSAGE_MAX, 1, 1, 1 } },
	{ "stream 1 to 4, 64 B", throughput, .stream = { 64, 1, 1, 4 } },
	{ "stream 4 to 4, 8 B", throughput, .stream = { 8, 1, 4, 4 } },
	{ "stream 4 to 4, 64 B", throughput, .stream = { 64, 1, 4, 4 } },
	{ "lock + unlock, exclusive", uncontended, .locker = &shmbus_locker, .target = 25 },
	{ "lock + unlock, shared", uncontended, .locker = &shmbus_shared_locker, .target = 25 },
	{ "lock + unlock, by name", uncontended, .locker = &shmbus_by_name_locker },
	{ "lock handoff, 2 processes", contended, .processes = 2 },
	{ "lock handoff, 16 processes", contended, .processes = 16 },
	{ "handover, released", handover, .by_kill = false },
	{ "handover, killed", handover, .by_kill = true },
};

static bool run(const struct benchmark *benchmark)
{
	struct result result;
	bool steady = false;
	double line = 0;

	for (int attempt = 0; attempt < ATTEMPTS && !steady; attempt++) {
		line = measure_line();
		result = (struct result){ 0 };
		benchmark->run(benchmark, line, &result);
		steady = fabs(measure_line() - line) <= LINE_DRIFT_MAX * line;
	}
	printf("%-27s %-23s %-25s %6.2f %4.0f%c %s%s\n", benchmark->name, result.own,
	       result.baseline, result.ratio, line, steady ? ' ' : '~', result.target,
	       !result.target[0] ? ""
	       : result.missed   ? ": MISSED"
				 : ": met");
	fflush(stdout);
	return !result.missed;
}

static bool is_selected(const struct benchmark *benchmark, char **prefixes)
{
	for (char **prefix = prefixes; *prefix; prefix++)
		if (strncmp(benchmark->name, *prefix, strlen(*prefix)) == 0)
			return true;
	return !*prefixes;
}

int main(int argc, char **argv)
{
	bool all_met = true;
	int selected = 0;

	(void)argc;
	harness_begin();
	printf("Latency is one way, as p50 / p99 / p99.9. Against line, the ratio is p50 over "
	       "line;\n"
	       "elsewhere it is how many times faster shmbus is. ~ marks an unsteady line.\n\n");
	printf("%-27s %-23s %-25s %6s %4s  %s\n", "case", "shmbus", "baseline", "ratio", "line",
	       "target");
	fflush(stdout);
	for (size_t i = 0; i < COUNT_OF(benchmarks); i++) {
		if (!is_selected(&benchmarks[i], argv + 1))
			continue;
		selected++;
		all_met &= run(&benchmarks[i]);
	}
	require(selected, "no case's name starts with that");
	harness_end();
	return !all_met;
}
