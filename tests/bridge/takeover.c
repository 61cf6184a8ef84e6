/* Several bridges on one bus. */
#include "network.h"

SUITE(takeover);

static struct child *start_waiting(const char *job, const char *arguments)
{
	g_autofree char *errors = g_strconcat(job, ".err", NULL);
	struct child *bridge = start_standby(job, arguments);

	await_contents(errors, "standing by");
	return bridge;
}

TEST(takeover, a_standby_takes_over_and_both_sides_get_a_gap)
{
	struct shmbus_channel *a = open_listener("a", "news"), *b = open_listener("b", "news");
	struct child *first, *second;

	start_broker("");
	first = start_bridge("a1", "news other");
	second = start_waiting("a2", "other news");
	start_waiting("a3", "news other");
	start_bridge("b", "news");
	post_text(a, "one");
	post_text(a, "two");
	expect_text(b, "one");
	expect_text(b, "two");
	expect_output("cat a2.err a3.err", "standing by\nstanding by\n");

	kill_child(first);
	await_bridging("a2", 1);
	expect_gap(a);
	expect_gap(b);
	post_text(a, "out");
	expect_text(b, "out");
	post_text(b, "in");
	expect_text(a, "in");

	must_succeed(kill(second->pid, SIGTERM));
	must(await_exit(second) == 0);
	await_bridging("a3", 1);
	post_text(a, "again");
	must(expect_text_after_gaps(b, "again") == 1);
}

TEST(takeover, sets_that_overlap_relay_each_channel_once)
{
	const char *names[] = { "x", "y", "z" };
	struct shmbus_channel *a[3], *b[3];
	struct child *first;

	start_broker("");
	first = start_bridge("a1", "x y");
	start_bridge("a2", "y z");
	start_bridge("b", "x y z");
	await_contents("a2.err", "standing by for \"y\"");
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		a[i] = open_listener("a", names[i]);
		b[i] = open_listener("b", names[i]);
		for (uint64_t round = 0; round < 3; round++) {
			must_succeed(post_pattern(a[i], 8, round, PATIENCE));
			expect_pattern(b[i], 8, round);
			must_succeed(post_pattern(b[i], 16, round, PATIENCE));
			expect_pattern(a[i], 16, round);
		}
	}
	kill_child(first);
	await_bridging("a2", 2);
	post_text(a[1], "taken over");
	must(expect_text_after_gaps(b[1], "taken over") == 1);
	post_text(a[2], "undisturbed");
	expect_text(b[2], "undisturbed");
}

TEST(takeover, a_bridge_that_is_asked_to_end_first_sends_what_was_posted)
{
	enum { COUNT = 10000 };
	struct shmbus_channel *sender = open_sender("a", "news"), *b = open_listener("b", "news");
	struct child *bridge;

	start_broker("");
	bridge = start_bridge("a", "news");
	start_bridge("b", "news");
	stop_child(bridge);
	for (uint64_t i = 0; i < COUNT; i++)
		must_succeed(post_pattern(sender, 100, i, PATIENCE));
	must_succeed(kill(bridge->pid, SIGTERM));
	resume_child(bridge);
	must(await_exit(bridge) == 0);
	for (uint64_t i = 0; i < COUNT; i++)
		expect_pattern(b, 100, i);
}

TEST(takeover, a_bridge_whose_lock_is_stolen_ends_and_repeats_nothing)
{
	struct shmbus_channel *a = open_listener("a", "news"), *b = open_listener("b", "news");
	struct child *robbed;

	start_broker("");
	robbed = start_bridge("a1", "news");
	start_waiting("a2", "news other");
	await_bridging("a2", 1);
	start_bridge("b", "news");
	stop_child(robbed);
	expect_output("busctl --bus a lock --steal bridge:news true", "");
	await_bridging("a2", 2);
	post_text(a, "out");
	expect_text_after_gaps(b, "out");
	post_text(b, "in");
	expect_text_after_gaps(a, "in");
	resume_child(robbed);
	must(await_exit(robbed) == 75);
	await_contents("a1.err", "\"bridge:news\" was stolen");
	post_text(a, "last out");
	expect_text(b, "last out");
	post_text(b, "last in");
	expect_text(a, "last in");
}
