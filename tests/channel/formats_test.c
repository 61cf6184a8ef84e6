/* A post's format arrives with it, by every way that a post can take. */
#include "test.h"

SUITE(formats);

/* Those that a plain post would keep in the ring's entry, in a small block and in a large one. */
static const size_t sizes[] = { 0, 1, 8, 9, 5000, 40 * KIB };

#define KINDS (G_N_ELEMENTS(sizes) * (SHMBUS_CLONE + 1))

static void post_each_kind(struct shmbus_channel *channel)
{
	static alignas(8) char data[40 * KIB];

	for (unsigned kind = 0; kind < KINDS; kind++) {
		size_t size = sizes[kind % G_N_ELEMENTS(sizes)];

		fill_pattern(data, size, kind);
		must_succeed(shmbus_post_as(channel, kind / G_N_ELEMENTS(sizes), size ? data : NULL,
					    size, 0));
	}
}

static void require_kind(struct shmbus_message message, unsigned kind)
{
	must(message.format == kind / G_N_ELEMENTS(sizes));
	must(message.size == sizes[kind % G_N_ELEMENTS(sizes)]);
	must((uintptr_t)message.data % 8 == 0 && has_pattern(message.data, message.size, kind));
}

static void post_from_child(void *)
{
	post_each_kind(open_channel(open_bus(), "news", SHMBUS_POST_ONLY));
}

TEST(formats, each_arrives_at_every_size_by_receive_and_as_an_event)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *listener = open_channel(bus, "news", 0);

	must_succeed(shmbus_channel_watch(open_channel(bus, "news", 0), NULL));
	must(await_exit(spawn(post_from_child, NULL)) == 0);
	for (unsigned kind = 0; kind < KINDS; kind++) {
		require_kind(receive(listener), kind);
		require_kind(expect_event(bus, SHMBUS_EVENT_MESSAGE).message, kind);
	}
	expect_silence(listener);
}

TEST(formats, they_survive_being_set_aside)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *busy = open_channel(bus, "news", 0);

	post_each_kind(open_channel(bus, "news", SHMBUS_POST_ONLY));
	for (uint64_t number = 0; number < RING_POSTS + KINDS; number++)
		must_succeed(post_pattern(busy, 8, number, PATIENCE));
	for (unsigned kind = 0; kind < KINDS; kind++)
		require_kind(receive(busy), kind);
	expect_silence(busy);
}

TEST(formats, one_does_not_stick_to_later_posts)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY),
			      *listener = open_channel(bus, "news", 0);

	must_succeed(shmbus_post_as(sender, SHMBUS_CLONE, "clone", 5, 0));
	post_text(sender, "longer than an entry");
	must_succeed(shmbus_post_as(sender, SHMBUS_BINARY, "binary", 6, 0));
	must_succeed(shmbus_post_batch(sender, &(struct shmbus_payload){ "batch", 5 }, 1, 0));
	must(receive(listener).format == SHMBUS_CLONE);
	must(receive(listener).format == SHMBUS_PLAIN);
	must(receive(listener).format == SHMBUS_BINARY);
	must(receive(listener).format == SHMBUS_PLAIN);
}

TEST(formats, empty_posts_fill_and_lap_the_ring_like_any_other)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY),
			      *listener = open_channel(bus, "news", 0);

	for (int lap = 0; lap < 3; lap++) {
		for (int i = 0; i < RING_POSTS; i++)
			must_succeed(shmbus_post_as(sender, SHMBUS_BINARY, NULL, 0, 0));
		must(shmbus_post_as(sender, SHMBUS_BINARY, NULL, 0, 0) == -EAGAIN);
		for (int i = 0; i < RING_POSTS; i++)
			must(expect_pattern(listener, 0, 0).format == SHMBUS_BINARY);
	}
}

TEST(formats, a_direct_message_has_one_too)
{
	struct shmbus *recipient = open_bus();
	struct shmbus_channel *inbox;

	must_succeed(shmbus_peer_open(open_bus(), shmbus_client_id(recipient), &inbox));
	post_each_kind(CLOSE_LATER(shmbus_channel_close, inbox));
	for (unsigned kind = 0; kind < KINDS; kind++)
		require_kind(expect_event(recipient, SHMBUS_EVENT_DIRECT).message, kind);
}

TEST(formats, a_refused_post_reaches_nobody)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY),
			      *listener = open_channel(bus, "news", 0);

	must_fail(shmbus_post_as(sender, SHMBUS_CLONE + 1, "x", 1, 0), EINVAL, "no format 3");
	must_fail(shmbus_post_as(sender, SHMBUS_BINARY, NULL, 1, 0), EINVAL, "NULL");
	must_fail(shmbus_post_as(NULL, SHMBUS_BINARY, "x", 1, 0), EINVAL, "NULL");
	must(shmbus_post_as(sender, SHMBUS_BINARY, "x", SHMBUS_MESSAGE_MAX + 1, 0) == -EMSGSIZE);
	expect_silence(listener);
}
