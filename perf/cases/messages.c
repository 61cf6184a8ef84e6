#include "cases.h"
#include "peers.h"

#include <stdlib.h>

#define TAIL_SECONDS 0.3
#define BURSTS 21
/* Most of a ring. */
#define BURST_POSTS 16000

static void tail_against_median(const struct benchmark *benchmark, struct result *result)
{
	struct latency latency = measure_latency(&shmbus_transport, benchmark->size, TAIL_SECONDS);

	compare_times(result, latency.p99, "p50", latency.p50);
}

/* They read between the timed bursts, since two cores cannot keep that many awake. */
static double time_posts(unsigned listener_count)
{
	struct shmbus_channel_options sends = { .size = sizeof(sends), .flags = SHMBUS_POST_ONLY };
	struct shmbus_channel *sender,
		**listeners = calloc(listener_count, sizeof(struct shmbus_channel *));
	struct shmbus *bus = open_scratch_bus();
	struct shmbus_message message;
	double bursts[BURSTS];

	require(listeners, "out of memory");
	must(shmbus_channel_open(bus, "fan", &sends, &sender));
	for (unsigned i = 0; i < listener_count; i++)
		must(shmbus_channel_open(bus, "fan", NULL, &listeners[i]));
	for (size_t burst = 0; burst < BURSTS; burst++) {
		int64_t start = now_ns();

		for (uint64_t serial = 0; serial < BURST_POSTS; serial++)
			must(shmbus_post(sender, &serial, sizeof(serial), 0));
		bursts[burst] = (double)(now_ns() - start) / BURST_POSTS;
		for (uint64_t i = 0; i < (uint64_t)listener_count * BURST_POSTS; i++)
			require(shmbus_receive(listeners[i / BURST_POSTS], &message, 0) == 0 &&
					*(const uint64_t *)message.data == i % BURST_POSTS,
				"a message was lost");
	}
	for (unsigned i = 0; i < listener_count; i++)
		shmbus_channel_close(listeners[i]);
	shmbus_channel_close(sender);
	shmbus_close(bus);
	free(listeners);
	return percentile(bursts, BURSTS, 50);
}

static void posts_against_one_listener(const struct benchmark *benchmark, struct result *result)
{
	double own = time_posts(benchmark->count);

	compare_times(result, own, "1 listener", time_posts(1));
}

static void latency_on_one_core(const struct benchmark *benchmark, struct result *result)
{
	crowd(true);
	latency_against_peer(benchmark, result);
	crowd(false);
}

#define LATENCY(peer) latency_against_peer, .peer_transport = &peer##_transport
#define STREAM(peer, ...)                                                                          \
	stream_against_peer, .peer_transport = &peer##_transport, .stream = { __VA_ARGS__ }
/* Against ZeroMQ's rate at 64 B in the same shape. */
#define SMALL_STREAM(size, batch, senders, receivers)                                              \
	STREAM(zeromq, size, batch, senders, receivers),                                           \
		.peer_stream = { 64, 1, senders, receivers }
/* 70% of its rate. */
#define LARGE_STREAM(size) STREAM(memcpy, size, 1, 1, 1), .faster = 0.7

const struct benchmark message_benchmarks[] = {
	{ "latency 8 B", latency_against_line, .size = 8, .within = 1.2 },
	{ "latency 64 B", latency_against_line, .size = 64, .within = 1.6 },
	{ "latency 8 B, p99", tail_against_median, .size = 8, .within = 2 },
	{ "latency 64 B, p99", tail_against_median, .size = 64, .within = 2 },
	{ "latency 64 B, next event", latency_against_line, .size = 64,
	  .transport = &shmbus_event_transport },
	{ "latency 64 B, iceoryx", LATENCY(iceoryx), .size = 64 },
	{ "latency 64 B, socket", LATENCY(socket), .size = 64 },
	{ "latency 64 B, ZeroMQ", LATENCY(zeromq), .size = 64 },
	{ "latency 64 B, Redis", LATENCY(redis), .size = 64 },
	{ "latency 8 B, one core", latency_on_one_core, .peer_transport = &pipe_transport,
	  .size = 8 },
	{ "wake a sleeper", LATENCY(futex), .size = 8, .transport = &shmbus_sleeping_transport,
	  .within = 1.1 },
	{ "wake an epoll loop", LATENCY(pipe), .size = 8, .transport = &shmbus_epoll_transport,
	  .within = 1.2 },

	{ "stream 8 B", SMALL_STREAM(8, 1, 1, 1), .faster = 22 },
	{ "stream 64 B", SMALL_STREAM(64, 1, 1, 1), .faster = 11 },
	{ "stream 64 B x 32", SMALL_STREAM(64, 32, 1, 1), .faster = 22 },
	{ "stream 64 B, next event", SMALL_STREAM(64, 1, 1, 1),
	  .transport = &shmbus_event_transport },
	{ "stream 64 B, epoll", SMALL_STREAM(64, 1, 1, 1), .transport = &shmbus_epoll_transport },
	{ "stream 64 B, iceoryx", STREAM(iceoryx, 64, 1, 1, 1) },
	{ "stream 64 B x 64, socket", STREAM(socket, 64, 64, 1, 1) },
	{ "stream 64 B x 64, Redis", STREAM(redis, 64, 64, 1, 1) },
	{ "stream 1 to 4, 8 B", SMALL_STREAM(8, 1, 1, 4), .faster = 35 },
	{ "stream 1 to 4, 64 B", SMALL_STREAM(64, 1, 1, 4), .faster = 18 },
	{ "stream 4 to 4, 8 B", SMALL_STREAM(8, 1, 4, 4), .faster = 18 },
	{ "stream 4 to 4, 64 B", SMALL_STREAM(64, 1, 4, 4), .faster = 12 },
	{ "stream 1,000 B", STREAM(zeromq, 1000, 1, 1, 1) },
	{ "stream 4 KiB", LARGE_STREAM(4096) },
	{ "stream 15 kB", LARGE_STREAM(15000) },
	{ "stream 20 kB", LARGE_STREAM(20000) },
	{ "stream 300 kB", LARGE_STREAM(300000) },
	{ "stream 16 MiB", LARGE_STREAM(SHMBUS_MESSAGE_MAX) },
	{ "post to 16 listeners", posts_against_one_listener, .count = 16, .within = 1.2 },
	{ "post to 256 listeners", posts_against_one_listener, .count = 256, .within = 1.2 },
	{},
};
