#include "benchmark.h"

#define TRIPS 200000
#define SLOW_TRIPS 5000
#define STREAM_SECONDS 0.4

static const struct transport *transport_of(const struct benchmark *benchmark)
{
	return benchmark->transport ? benchmark->transport : &shmbus_transport;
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

const struct benchmark message_benchmarks[] = {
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
	{ 0 },
};
