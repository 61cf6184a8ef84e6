#include "benchmark.h"

#define RUNS 41
#define LATENCY_SECONDS 0.3
#define STREAM_SECONDS 0.4

void compare_times(struct result *result, double own, const char *baseline_name, double baseline)
{
	*result = (struct result){
		result->line, { .value = own }, { .value = baseline }, baseline_name
	};
}

static const struct transport *transport_of(const struct benchmark *benchmark)
{
	return benchmark->transport ? benchmark->transport : &shmbus_transport;
}

static struct figure latency_of(const struct transport *transport, size_t size)
{
	struct latency latency = measure_latency(transport, size, LATENCY_SECONDS);

	return (struct figure){ latency.p50, NANOSECONDS, latency.p99, latency.p999 };
}

void latency_against_line(const struct benchmark *benchmark, struct result *result)
{
	compare_times(result, 0, "line", result->line);
	result->own = latency_of(transport_of(benchmark), benchmark->size);
}

void latency_against_peer(const struct benchmark *benchmark, struct result *result)
{
	result->own = latency_of(transport_of(benchmark), benchmark->size);
	result->baseline = latency_of(benchmark->peer_transport, benchmark->size);
	result->baseline_name = benchmark->peer_transport->name;
}

static struct figure rate_of(const struct transport *transport, struct stream stream)
{
	double rate = measure_throughput(transport, stream, STREAM_SECONDS);

	if (stream.size < 1000)
		return (struct figure){ .value = rate, .unit = PER_SECOND };
	return (struct figure){ .value = rate * (double)stream.size, .unit = BYTES_PER_SECOND };
}

void stream_against_peer(const struct benchmark *benchmark, struct result *result)
{
	result->own = rate_of(transport_of(benchmark), benchmark->stream);
	result->baseline =
		rate_of(benchmark->peer_transport,
			benchmark->peer_stream.size ? benchmark->peer_stream : benchmark->stream);
	result->baseline_name = benchmark->peer_transport->name;
}

void uncontended_against_peer(const struct benchmark *benchmark, struct result *result)
{
	double own = measure_uncontended(benchmark->locker ? benchmark->locker : &shmbus_locker);

	compare_times(result, own, benchmark->peer_locker->name,
		      measure_uncontended(benchmark->peer_locker));
}

void handover_against_peer(const struct benchmark *benchmark, struct result *result)
{
	double own = measure_handover(&shmbus_locker, benchmark->by_kill);

	compare_times(result, own, benchmark->peer_locker->name,
		      measure_handover(benchmark->peer_locker, benchmark->by_kill));
}

double time_steps(void (*step)(void *context), void *context, double seconds)
{
	double runs[RUNS];
	uint64_t length = 1;

	for (size_t run = 0; run < RUNS;) {
		int64_t start = now_ns();

		for (uint64_t i = 0; i < length; i++)
			step(context);
		runs[run] = (double)(now_ns() - start) / (double)length;
		/* The runs that are too short to count warm it up. */
		if (run || runs[run] * (double)length * RUNS * 2 > seconds * 1e9)
			run++;
		else
			length *= 2;
	}
	return percentile(runs, RUNS, 50);
}
