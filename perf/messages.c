#include "messages.h"

#include "harness.h"

#include <stdlib.h>
#include <string.h>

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
	size_t trips;
	atomic_uint opened;
	struct latency result;
};

static void play(void *context, unsigned side)
{
	struct ping_pong *game = context;
	const struct transport *transport = game->transport;
	size_t size = game->size, trips = game->trips, warm_up = trips / 4;
	void *out = transport->open_sender(side ? "pong" : "ping", 0);
	void *in = transport->open_receiver(side ? "ping" : "pong", 1);
	uint64_t *buffer = new_buffer(size);
	double *samples = (double *)new_buffer((warm_up + trips) * sizeof(*samples));
	struct shmbus_payload message = { buffer, size };
	int64_t before = now_ns();

	memset(samples, 0, (warm_up + trips) * sizeof(*samples));
	meet(&game->opened, 2);
	if (transport->await_receivers)
		transport->await_receivers(out, 1);
	for (uint64_t trip = 0; trip < warm_up + trips; trip++) {
		fill(buffer, size, trip);
		if (side == 0) {
			int64_t after;

			transport->send(out, &message, 1);
			/* Read while the message is in flight, the clock adds nothing to a trip. */
			after = now_ns();
			samples[trip] = (double)(after - before) / 2;
			before = after;
		}
		if (verify(transport->receive(in), size) != trip)
			require(false, "a message arrived out of turn");
		if (side == 1)
			transport->send(out, &message, 1);
	}
	if (side == 0)
		game->result = (struct latency){ percentile(samples + warm_up, trips, 50),
						 percentile(samples + warm_up, trips, 99),
						 percentile(samples + warm_up, trips, 99.9) };
	transport->close(out);
	transport->close(in);
	free(samples);
	free(buffer);
}

struct latency measure_latency(const struct transport *transport, size_t size, size_t trips)
{
	struct ping_pong *game = shared_new(sizeof(*game));
	struct latency result;

	*game = (struct ping_pong){ .transport = transport, .size = size, .trips = trips };
	run_processes(2, play, game);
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
	uint64_t counts[SENDERS_MAX] = { 0 };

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
	run_processes(stream.senders + stream.receivers, take_part, flow);
	require(flow->received == flow->sent * stream.receivers, "a message was lost");
	rate = (double)flow->sent * 1e9 / (double)(flow->end - flow->start);
	shared_free(flow, sizeof(*flow));
	return rate;
}
