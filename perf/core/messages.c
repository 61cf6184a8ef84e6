#include "messages.h"

#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define TRIPS_MAX 400000
#define BATCH_MAX 64
#define SENDERS_MAX 16
#define SENDER_SHIFT 56
#define STOP UINT64_MAX

static void fill(uint64_t *words, size_t size, uint64_t serial)
{
	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = serial;
}

/* The serial that a payload was filled with. */
static uint64_t verify(struct shmbus_payload message, size_t size)
{
	uint64_t serial, differences = message.size ^ size;

	memcpy(&serial, message.data, sizeof(serial));
	for (size_t at = 0; at < message.size; at += sizeof(serial)) {
		uint64_t word;

		memcpy(&word, (const char *)message.data + at, sizeof(word));
		differences |= word ^ serial;
	}
	if (differences)
		require(false, "a message arrived changed");
	return serial;
}

static uint64_t *new_buffer(size_t size)
{
	uint64_t *buffer = aligned_alloc(64, (size + 63) / 64 * 64);

	require(buffer, "out of memory");
	return buffer;
}

struct ping_pong {
	const struct transport *transport;
	size_t size;
	int64_t span;
	atomic_uint opened;
	atomic_uint finished;
	struct latency result;
};

/* The first fifth only warms up. */
static struct latency summarise(double *samples, size_t trips)
{
	samples += trips / 5;
	trips -= trips / 5;
	return (struct latency){ percentile(samples, trips, 50), percentile(samples, trips, 99),
				 percentile(samples, trips, 99.9) };
}

static void answer(const struct transport *transport, void *in, void *out,
		   struct shmbus_payload message)
{
	for (uint64_t trip = 0, serial;; trip++) {
		fill((uint64_t *)message.data, message.size, trip);
		serial = verify(transport->receive(in), message.size);
		if (serial == STOP)
			return;
		if (serial != trip)
			require(false, "a message arrived out of turn");
		transport->send(out, &message, 1);
	}
}

static void run_with_server(const struct transport *transport, unsigned count,
			    void (*body)(void *, unsigned), void *context)
{
	pid_t server = transport->start_server ? transport->start_server() : 0;

	run_processes(count, body, context);
	if (server)
		dismiss(server);
}

static void play(void *context, unsigned side)
{
	struct ping_pong *game = context;
	const struct transport *transport = game->transport;
	size_t size = game->size, trips = 0;
	void *out = transport->open_sender(side ? "pong" : "ping", 0);
	void *in = transport->open_receiver(side ? "ping" : "pong", 1);
	uint64_t *buffer = new_buffer(size);
	double *samples = (double *)new_buffer(TRIPS_MAX * sizeof(*samples));
	struct shmbus_payload message = { buffer, size };
	int64_t before, end;

	memset(samples, 0, TRIPS_MAX * sizeof(*samples));
	meet(&game->opened, 2);
	if (transport->await_receivers)
		transport->await_receivers(out, 1);
	before = now_ns();
	end = before + game->span;
	for (; side == 0 && before < end && trips < TRIPS_MAX; trips++) {
		int64_t after;

		fill(buffer, size, trips);
		transport->send(out, &message, 1);
		/* Read while the message is in flight, the clock adds nothing to a trip. */
		after = now_ns();
		samples[trips] = (double)(after - before) / 2;
		before = after;
		if (verify(transport->receive(in), size) != trips)
			require(false, "a message arrived out of turn");
	}
	if (side == 0) {
		fill(buffer, size, STOP);
		transport->send(out, &message, 1);
		game->result = summarise(samples, trips);
	} else {
		answer(transport, in, out, message);
	}
	meet(&game->finished, 2);
	transport->close(out);
	transport->close(in);
	free(samples);
	free(buffer);
}

struct latency measure_latency(const struct transport *transport, size_t size, double seconds)
{
	struct ping_pong *game = shared_new(sizeof(*game));
	struct latency result;

	*game = (struct ping_pong){ .transport = transport,
				    .size = size,
				    .span = (int64_t)(seconds * 1e9) };
	run_with_server(transport, 2, play, game);
	result = game->result;
	shared_free(game, sizeof(*game));
	return result;
}

struct flow {
	const struct transport *transport;
	struct stream stream;
	int64_t span;
	atomic_uint opened;
	atomic_uint connected;
	atomic_uint finished;
	_Atomic int64_t start;
	_Atomic int64_t end;
	_Atomic uint64_t sent;
	_Atomic uint64_t received;
};

static void pour(struct flow *flow, void *end, unsigned number)
{
	const struct transport *transport = flow->transport;
	struct stream stream = flow->stream;
	uint64_t *buffer = new_buffer(stream.size * stream.batch), count = 0;
	size_t words = stream.size / sizeof(*buffer);
	/* The clock is read once for about this many bytes. */
	size_t rounds = 1 + (size_t)256 * 1024 / (stream.size * stream.batch);
	struct shmbus_payload messages[BATCH_MAX];
	int64_t start = now_ns(), unset = 0;

	atomic_compare_exchange_strong(&flow->start, &unset, start);
	for (size_t i = 0; i < stream.batch; i++)
		messages[i] = (struct shmbus_payload){ buffer + i * words, stream.size };
	while (now_ns() - start < flow->span) {
		for (size_t round = 0; round < rounds; round++) {
			for (size_t i = 0; i < stream.batch; i++)
				fill(buffer + i * words, stream.size,
				     (uint64_t)number << SENDER_SHIFT | count++);
			transport->send(end, messages, stream.batch);
		}
	}
	flow->sent += count;
	fill(buffer, stream.size, STOP);
	transport->send(end, &(struct shmbus_payload){ buffer, stream.size }, 1);
	free(buffer);
}

static void drain(struct flow *flow, void *end)
{
	const struct transport *transport = flow->transport;
	struct stream stream = flow->stream;
	uint64_t counts[SENDERS_MAX] = {};

	for (unsigned stopped = 0; stopped < stream.senders;) {
		uint64_t serial = verify(transport->receive(end), stream.size);
		uint64_t sender = (serial >> SENDER_SHIFT) % SENDERS_MAX;

		if (serial == STOP)
			stopped++;
		else if (serial != (sender << SENDER_SHIFT | counts[sender]++))
			require(false, "a message was lost or arrived out of turn");
	}
	flow->end = now_ns();
	for (unsigned sender = 0; sender < stream.senders; sender++)
		flow->received += counts[sender];
}

static void take_part(void *context, unsigned number)
{
	struct flow *flow = context;
	const struct transport *transport = flow->transport;
	unsigned senders = flow->stream.senders, everyone = senders + flow->stream.receivers;
	void *end = number < senders ? transport->open_sender("stream", number)
				     : transport->open_receiver("stream", senders);

	meet(&flow->opened, everyone);
	if (number < senders) {
		if (transport->await_receivers)
			transport->await_receivers(end, flow->stream.receivers);
		meet(&flow->connected, senders);
		pour(flow, end, number);
	} else {
		drain(flow, end);
	}
	meet(&flow->finished, everyone);
	transport->close(end);
}

double measure_throughput(const struct transport *transport, struct stream stream, double seconds)
{
	struct flow *flow = shared_new(sizeof(*flow));
	double rate;

	*flow = (struct flow){ .transport = transport,
			       .stream = stream,
			       .span = (int64_t)(seconds * 1e9) };
	run_with_server(transport, stream.senders + stream.receivers, take_part, flow);
	require(flow->received == flow->sent * stream.receivers, "a message was lost");
	rate = (double)flow->sent * 1e9 / (double)(flow->end - flow->start);
	shared_free(flow, sizeof(*flow));
	return rate;
}
