/* Channels, from many threads of one client. */
#include "scenario.h"

#include <stdio.h>

#define SENDERS 3
#define LISTENERS 2
/* Together more than a ring holds, so that entries and blocks are used again. */
#define POSTS_EACH 8000
#define LARGE 20000

static size_t size_of(uint64_t number)
{
	return number % 1000 == 999 ? LARGE : 8 + number % 3 * 120;
}

static void post_number(struct shmbus_channel *channel, uint64_t number)
{
	uint64_t data[LARGE / 8];

	fill_pattern(data, size_of(number), number);
	must_succeed(shmbus_post(channel, data, size_of(number), PATIENCE));
}

static uint64_t number_of(const struct shmbus_message *message)
{
	uint64_t number = *(const uint64_t *)message->data;

	must(message->size == size_of(number) && has_pattern(message->data, message->size, number));
	return number;
}

struct stream {
	struct shmbus *bus;
	struct shmbus_channel *listeners[LISTENERS];
	uint64_t digests[LISTENERS];
};

static void post_share(void *context, unsigned index)
{
	struct stream *stream = context;
	struct shmbus_channel *channel = open_channel(stream->bus, "news", SHMBUS_POST_ONLY);

	for (uint64_t i = 0; i < POSTS_EACH; i++)
		post_number(channel, i * SENDERS + index);
	shmbus_channel_close(channel);
}

static void receive_all(void *context, unsigned index)
{
	struct stream *stream = context;
	uint64_t had[SENDERS] = {};
	struct shmbus_message message;

	for (int i = 0; i < SENDERS * POSTS_EACH; i++) {
		uint64_t number;

		must_succeed(shmbus_receive(stream->listeners[index], &message, PATIENCE));
		number = number_of(&message);
		must(number / SENDERS == had[number % SENDERS]++);
		stream->digests[index] = stream->digests[index] * 31 + number;
	}
	shmbus_channel_close(stream->listeners[index]);
}

SCENARIO(channels, all_see_one_order_after_the_ring_was_full)
{
	struct stream stream = { .bus = bus };
	struct crew *senders;

	for (int i = 0; i < LISTENERS; i++)
		stream.listeners[i] = open_channel(bus, "news", 0);
	senders = crew_start(SENDERS, post_share, &stream);
	crew_await_sleep(senders);
	crew_join(crew_start(LISTENERS, receive_all, &stream));
	crew_join(senders);
	must(stream.digests[0] == stream.digests[1]);
}

SCENARIO(channels, a_lossy_listener_accounts_for_every_post)
{
	struct shmbus_channel *listener = open_channel(bus, "news", SHMBUS_LOSSY);
	struct crew *senders = crew_start(SENDERS, post_share, &(struct stream){ .bus = bus });
	struct shmbus_message message;
	uint64_t accounted = 0;

	while (accounted < SENDERS * POSTS_EACH) {
		int rc = shmbus_receive(listener, &message, PATIENCE);

		must(rc == -EOVERFLOW || (rc == 0 && number_of(&message) < SENDERS * POSTS_EACH));
		accounted += rc ? message.lost : 1;
	}
	crew_join(senders);
	must(accounted == SENDERS * POSTS_EACH);
	shmbus_channel_close(listener);
}

static void open_and_close(void *bus, unsigned index)
{
	for (unsigned round = 0; round < 100; round++) {
		struct shmbus_channel *common = open_channel(bus, "common", 0), *one, *other;
		struct shmbus_message message;
		char name[32];

		/* New each time, so that the table's entries are renamed. */
		snprintf(name, sizeof(name), "%u.%u", index, round);
		one = open_channel(bus, name, 0);
		other = open_channel(bus, name, 0);
		post_number(common, round);
		post_number(one, round);
		shmbus_channel_close(one);
		must_succeed(shmbus_receive(other, &message, 0));
		must(number_of(&message) == round);
		must(shmbus_receive(other, &message, 0) == -EAGAIN);
		must(round % 10 || shmbus_check(bus, NULL, NULL) == 0);
		shmbus_channel_close(other);
		shmbus_channel_close(common);
	}
}

SCENARIO(channels, handles_come_and_go)
{
	crew_join(crew_start(4, open_and_close, bus));
}

#define RUNNERS 3
#define LEGS 600

/* Only the posts on `calls` order the runners' uses of the other fields. */
struct relay {
	struct shmbus_channel *calls[RUNNERS];
	struct shmbus_channel *baton;
	uint64_t legs_run;
};

static void run_legs(void *context, unsigned index)
{
	struct relay *relay = context;
	struct shmbus_message message;

	for (uint64_t leg = 0; leg < LEGS; leg++) {
		if (leg % RUNNERS == index) {
			must(relay->legs_run++ == leg);
			post_number(relay->baton, leg);
			post_number(relay->calls[index], leg);
		} else {
			must_succeed(shmbus_receive(relay->calls[index], &message, PATIENCE));
			must(number_of(&message) == leg);
		}
	}
	shmbus_channel_close(relay->calls[index]);
}

SCENARIO(channels, a_handle_is_passed_between_threads)
{
	struct shmbus_channel *witness = open_channel(bus, "baton", 0);
	struct relay relay = { .baton = open_channel(bus, "baton", 0) };
	struct shmbus_message message;

	for (int i = 0; i < RUNNERS; i++)
		relay.calls[i] = open_channel(bus, "calls", 0);
	crew_join(crew_start(RUNNERS, run_legs, &relay));
	for (uint64_t leg = 0; leg < LEGS; leg++)
		must(shmbus_receive(witness, &message, 0) == 0 && number_of(&message) == leg);
	shmbus_channel_close(relay.baton);
	shmbus_channel_close(witness);
}

#define CANCELS 200

static void acknowledge_cancels(void *channel, unsigned)
{
	struct shmbus_message message;

	for (uint64_t i = 0; i < CANCELS; i++) {
		must(shmbus_receive(channel, &message, PATIENCE) == -ECANCELED);
		post_number(channel, i);
	}
}

SCENARIO(channels, each_cancel_ends_one_wait)
{
	struct shmbus_channel *waiter = open_channel(bus, "news", 0);
	struct shmbus_channel *witness = open_channel(bus, "news", 0);
	struct crew *crew = crew_start(1, acknowledge_cancels, waiter);
	struct shmbus_message message;

	for (uint64_t i = 0; i < CANCELS; i++) {
		if (i % 4 == 0)
			crew_await_sleep(crew);
		shmbus_channel_cancel(waiter);
		must(shmbus_receive(witness, &message, PATIENCE) == 0 && number_of(&message) == i);
	}
	crew_join(crew);
	shmbus_channel_close(waiter);
	shmbus_channel_close(witness);
}
