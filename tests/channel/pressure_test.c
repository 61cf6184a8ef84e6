/* What happens when a channel is full. */
#include "test.h"

SUITE(pressure);

/* These fill the ring, the small payloads' budget and the large ones' first. */
static const size_t sizes[] = { 8, 100, 4 * KIB, 300 * KIB };

#define FOR_EACH_SIZE(size)                                                                        \
	for (size_t i_ = 0, size; i_ < G_N_ELEMENTS(sizes) && ((size) = sizes[i_]);                \
	     i_++, close_all())

static uint64_t several_laps(size_t size)
{
	return MIN(3 * (size_t)RING_POSTS, 100 * MIB / size);
}

TEST(pressure, a_full_channel_names_its_slowest_listener_and_loses_nothing)
{
	FOR_EACH_SIZE(size) {
		struct shmbus *slow = open_bus();
		struct shmbus_channel *listener = open_channel(slow, "news", 0);
		struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
		g_autofree char *who = g_strdup_printf(
			"client %" G_GUINT64_FORMAT " (\"%s\", pid %d)", shmbus_client_id(slow),
			program_invocation_short_name, getpid());
		uint64_t count = fill_channel(sender, size);

		must_fail(post_pattern(sender, size, 0, MILLISECOND), ETIMEDOUT, who);
		must_succeed(post_pattern(open_channel(slow, "weather", 0), size, 0, 0));
		for (uint64_t i = 0; i < count; i++)
			expect_pattern(listener, size, i);
		expect_silence(listener);
		must_succeed(post_pattern(sender, size, 9, 0));
		expect_pattern(listener, size, 9);
	}
}

/* What is not delivered is reported, exactly. */
static void expect_all_accounted_for(struct shmbus_channel *listener, size_t size, uint64_t count)
{
	struct shmbus_message message;
	uint64_t next = 0, gaps = 0;
	int rc;

	while ((rc = shmbus_receive(listener, &message, 0)) != -EAGAIN) {
		if (rc == -EOVERFLOW) {
			next += message.lost;
			gaps++;
		} else {
			must(rc == 0 && message.size == size &&
			     has_pattern(message.data, size, next++));
		}
	}
	cr_assert_eq(next, count);
	cr_assert_eq(gaps, 1);
}

TEST(pressure, a_lossy_listener_slows_nobody_and_is_told_what_it_missed)
{
	FOR_EACH_SIZE(size) {
		struct shmbus_channel *listener = open_channel(open_bus(), "news", SHMBUS_LOSSY);
		struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

		for (uint64_t i = 0; i < several_laps(size); i++)
			must_succeed(post_pattern(sender, size, i, 0));
		expect_all_accounted_for(listener, size, several_laps(size));
	}
}

TEST(pressure, an_overrun_sender_never_waits_and_listeners_are_told)
{
	FOR_EACH_SIZE(size) {
		struct shmbus_channel *listener = open_channel(open_bus(), "news", 0);
		struct shmbus_channel *sender =
			open_channel(open_bus(), "news", SHMBUS_POST_ONLY | SHMBUS_OVERRUN);

		for (uint64_t i = 0; i < several_laps(size); i++)
			must_succeed(post_pattern(sender, size, i, 0));
		expect_all_accounted_for(listener, size, several_laps(size));
	}
}

TEST(pressure, a_gap_does_not_count_the_handles_own_posts)
{
	struct shmbus_channel *listener = open_channel(open_bus(), "news", SHMBUS_LOSSY);
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	for (uint64_t i = 0; i < several_laps(8); i++) {
		must_succeed(post_pattern(sender, 8, i, 0));
		post_text(listener, "own");
	}
	expect_all_accounted_for(listener, 8, several_laps(8));
}

static void burst_then_read(void *argument)
{
	struct shmbus_channel *channel = open_channel(open_bus(), "news", 0);
	size_t size = *(size_t *)argument;

	say(0);
	await_cue();
	for (uint64_t i = 0; i < several_laps(size); i++)
		must_succeed(post_pattern(channel, size, i, PATIENCE));
	for (uint64_t i = 0; i < several_laps(size); i++)
		expect_pattern(channel, size, i);
	expect_silence(channel);
}

TEST(pressure, two_peers_that_both_burst_do_not_deadlock)
{
	FOR_EACH_SIZE(size) {
		struct child *peers[] = { spawn(burst_then_read, &size),
					  spawn(burst_then_read, &size) };

		hear(peers[0]);
		hear(peers[1]);
		tell(peers[0]);
		tell(peers[1]);
		cr_assert_eq(await_exit(peers[0]), 0);
		cr_assert_eq(await_exit(peers[1]), 0);
	}
}

TEST(pressure, a_handle_that_posts_and_never_reads_is_told_so)
{
	struct shmbus_channel *deaf = open_channel(open_bus(), "news", 0);
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	uint64_t count = 0;
	int rc;

	do {
		count += post_pattern(sender, 4 * MIB, count, 0) == 0;
		rc = post_pattern(deaf, 4 * MIB, 0, 0);
	} while (rc == 0);
	must_fail(rc, ENOBUFS, "256 MiB");
	for (uint64_t i = 0; i < count; i++)
		expect_pattern(deaf, 4 * MIB, i);
}

static void post_past_the_end(void *size)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	fill_channel(sender, *(size_t *)size);
	say(0);
	must_succeed(post_pattern(sender, *(size_t *)size, 0, PATIENCE));
}

TEST(pressure, a_waiting_sender_goes_on_when_its_listener_dies_or_closes)
{
	FOR_EACH_SIZE(size) {
		struct child *mortal = spawn_idle_listener("news", 0), *sender;
		struct shmbus_channel *closing = disown(open_channel(open_bus(), "news", 0));

		hear(sender = spawn(post_past_the_end, &size));
		await_futex_sleep(sender->pid);
		kill_child(mortal);
		cr_assert_not(has_spoken(sender));
		shmbus_channel_close(closing);
		cr_assert_eq(await_exit(sender), 0);
	}
}

TEST(pressure, a_killed_listener_holds_nobody_back_and_a_stopped_one_does)
{
	struct child *listener = spawn_idle_listener("news", 0);
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	fill_channel(sender, 8);
	stop_child(listener);
	must_fail(shmbus_post(sender, "x", 1, 0), EAGAIN, "stopped");
	kill_child(listener);
	must_succeed(shmbus_post(sender, "x", 1, 0));
}
