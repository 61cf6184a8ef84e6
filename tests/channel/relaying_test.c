/* What a relay needs: gaps of its own making, and a channel's position. */
#include "test.h"

SUITE(relaying);

static struct shmbus_message expect_gap(struct shmbus_channel *channel, uint64_t lost)
{
	struct shmbus_message gap;

	must(shmbus_receive(channel, &gap, PATIENCE) == -EOVERFLOW);
	must(gap.lost == lost && gap.size == 0);
	return gap;
}

static struct shmbus_position position_of(struct shmbus_channel *channel)
{
	struct shmbus_position position;

	must_succeed(shmbus_channel_position(channel, &position));
	return position;
}

TEST(relaying, a_gap_reaches_every_other_listener_in_its_place)
{
	struct shmbus *bus = open_bus(), *relays_bus = open_bus();
	struct shmbus_channel *relay = open_channel(relays_bus, "news", 0);
	struct shmbus_channel *listeners[] = { open_channel(bus, "news", 0),
					       open_channel(bus, "news", SHMBUS_LOSSY) };
	struct shmbus_event event;

	must_succeed(shmbus_channel_watch(open_channel(bus, "news", 0), NULL));
	post_text(relay, "before");
	must_succeed(shmbus_post_gap(relay, 7, 0));
	must_succeed(shmbus_post_gap(relay, UINT64_MAX, 0));
	post_text(relay, "after");
	for (size_t i = 0; i < G_N_ELEMENTS(listeners); i++) {
		uint64_t first = receive(listeners[i]).sequence;
		struct shmbus_message gap = expect_gap(listeners[i], 7);

		must(strstr(shmbus_last_error(), "a relay lost 7"));
		must(gap.sequence == first + 1 && gap.sender == shmbus_client_id(relays_bus));
		expect_gap(listeners[i], UINT64_MAX);
		must(receive(listeners[i]).sequence == first + 3);
	}
	expect_event(bus, SHMBUS_EVENT_MESSAGE);
	event = expect_event(bus, SHMBUS_EVENT_GAP);
	must(event.message.lost == 7 && event.message.sender == shmbus_client_id(relays_bus));
	expect_silence(relay);
}

static void await_gap(void *)
{
	struct shmbus_channel *listener = open_channel(open_bus(), "news", 0);

	say(0);
	expect_gap(listener, 3);
}

TEST(relaying, a_gap_wakes_a_sleeper_and_an_event_loop)
{
	struct shmbus *bus = open_bus();
	struct child *sleeper = spawn(await_gap, NULL);

	must_succeed(shmbus_channel_watch(open_channel(bus, "news", 0), NULL));
	must(shmbus_event_fd(bus) >= 0);
	expect_no_event(bus);
	hear(sleeper);
	await_futex_sleep(sleeper->pid);
	must_succeed(shmbus_post_gap(open_channel(open_bus(), "news", SHMBUS_POST_ONLY), 3, 0));
	must(is_readable(shmbus_event_fd(bus), 0));
	must(expect_event(bus, SHMBUS_EVENT_GAP).message.lost == 3);
	must(await_exit(sleeper) == 0);
}

TEST(relaying, a_gap_survives_being_set_aside)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *relay = open_channel(bus, "news", SHMBUS_POST_ONLY),
			      *busy = open_channel(bus, "news", 0);

	must_succeed(shmbus_post_gap(relay, 5, 0));
	post_text(relay, "after");
	for (uint64_t number = 0; number < RING_POSTS + 10; number++)
		must_succeed(post_pattern(busy, 8, number, PATIENCE));
	must(expect_gap(busy, 5).sender == shmbus_client_id(bus));
	expect_text(busy, "after");
}

TEST(relaying, a_listener_that_is_lapped_past_a_gap_counts_it_as_one_post)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *relay = open_channel(bus, "news", SHMBUS_POST_ONLY),
			      *listener = open_channel(bus, "news", SHMBUS_LOSSY);
	struct shmbus_message gap;

	must_succeed(shmbus_post_gap(relay, 1000000, 0));
	for (uint64_t number = 1; number <= 2 * RING_POSTS; number++)
		must_succeed(post_pattern(relay, 8, number, 0));
	must_fail(shmbus_receive(listener, &gap, 0), EOVERFLOW, "fell behind");
	must(gap.sender == 0);
	expect_pattern(listener, 8, gap.lost);
}

TEST(relaying, a_gap_is_refused_as_a_post_would_be)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *relay = open_channel(bus, "news", SHMBUS_POST_ONLY),
			      *listener = open_channel(bus, "news", 0), *inbox;
	void *room;

	must_fail(shmbus_post_gap(relay, 0, 0), EINVAL, "above 0");
	must_succeed(shmbus_peer_open(bus, shmbus_client_id(open_bus()), &inbox));
	must_fail(shmbus_post_gap(inbox, 1, 0), EINVAL, "named channel");
	shmbus_channel_close(inbox);
	must_succeed(shmbus_reserve(relay, 100, 0, &room));
	must(shmbus_post_gap(relay, 1, 0) == -EBUSY);
	shmbus_abandon(relay);
	expect_silence(listener);
	fill_channel(relay, 8);
	must(shmbus_post_gap(relay, 1, 0) == -EAGAIN);
	must(shmbus_post_gap(relay, 1, MILLISECOND) == -ETIMEDOUT);
}

TEST(relaying, the_position_follows_every_handles_posts)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *one = open_channel(bus, "news", SHMBUS_POST_ONLY),
			      *other = open_channel(open_bus(), "news", SHMBUS_LOSSY),
			      *listener = open_channel(bus, "news", 0);
	struct shmbus_payload batch[] = { { "a", 1 }, { "b", 1 } };
	uint64_t first = position_of(one).first_sequence;

	must(position_of(one).next_sequence == first);
	post_text(one, "first");
	post_text(other, "second");
	must_succeed(shmbus_post_batch(one, batch, G_N_ELEMENTS(batch), 0));
	must_succeed(shmbus_post_gap(one, 9, 0));
	must(receive(listener).sequence == first);
	must(position_of(one).posted_sequence == first + 3);
	expect_text(other, "first");
	receive(other);
	must(position_of(other).posted_sequence == receive(listener).sequence);
	must(position_of(other).next_sequence == first + 4);
	/* Asking takes nothing. */
	must(position_of(listener).next_sequence == first + 4);
	expect_text(listener, "a");
	must_fail(shmbus_channel_position(one, NULL), EINVAL, "NULL");
	must_fail(shmbus_channel_position(NULL, &(struct shmbus_position){}), EINVAL, "NULL");
}

TEST(relaying, the_position_is_right_for_a_handle_that_is_laps_behind)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *idle = open_channel(bus, "news", SHMBUS_LOSSY),
			      *sender = open_channel(bus, "news", SHMBUS_POST_ONLY), *late;
	struct shmbus_channel_options resumed = { .size = sizeof(resumed), .flags = SHMBUS_LOSSY };
	uint64_t first = position_of(idle).first_sequence, posts = 3 * RING_POSTS + 5;

	for (uint64_t number = 0; number < posts; number++)
		must_succeed(post_pattern(sender, 8, number, 0));
	must(position_of(idle).first_sequence == first);
	must(position_of(idle).next_sequence == first + posts);
	resumed.from_sequence = position_of(sender).posted_sequence;
	must_succeed(shmbus_channel_open(bus, "news", &resumed, &late));
	expect_pattern(CLOSE_LATER(shmbus_channel_close, late), 8, posts - 1);
}

TEST(relaying, the_count_of_a_gap_is_not_taken_for_unread_bytes)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY);

	open_channel(bus, "news", 0);
	must_succeed(shmbus_post_gap(sender, 100000000, 0));
	must_succeed(post_pattern(sender, 64, 1, 0));
}
