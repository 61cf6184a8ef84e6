/* The pollable descriptor. */
#include "shell.h"
#include "test.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

SUITE(descriptor);

static struct shmbus_channel *watch(struct shmbus *bus, const char *name, uint32_t flags)
{
	struct shmbus_channel *channel = open_channel(bus, name, flags);

	must_succeed(shmbus_channel_watch(channel, (void *)name));
	return channel;
}

TEST(descriptor, is_readable_from_a_post_until_it_is_drained)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	struct shmbus_channel *listener = watch(bus, "news", 0);
	int fd = shmbus_event_fd(bus);

	cr_assert_eq(shmbus_event_fd(bus), fd);
	for (int round = 0; round < 3; round++) {
		cr_assert_not(is_readable(fd, 0));
		post_text(sender, "one");
		post_text(sender, "two");
		for (int i = 0; i < 2; i++) {
			struct shmbus_event event;

			cr_assert(is_readable(fd, 0));
			event = expect_event(bus, SHMBUS_EVENT_MESSAGE);
			cr_assert(event.channel == listener && strcmp(event.context, "news") == 0);
			cr_assert_arr_eq(event.message.data, i ? "two" : "one", 3);
		}
		expect_no_event(bus);
	}
	/* Longer than any timer that the library has. */
	cr_assert_not(is_readable(fd, 1200 * MILLISECOND));
}

TEST(descriptor, is_readable_for_what_came_before_the_watch_or_the_descriptor)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *early = open_channel(bus, "early", 0),
			      *late = open_channel(bus, "late", 0);
	struct shmbus_payload batch[] = { { "one", 3 }, { "two", 3 } };

	post_text(open_channel(bus, "early", SHMBUS_POST_ONLY), "x");
	must_succeed(shmbus_channel_watch(early, NULL));
	cr_assert(is_readable(shmbus_event_fd(bus), 0));
	expect_event(bus, SHMBUS_EVENT_MESSAGE);
	expect_no_event(bus);
	must_succeed(shmbus_post_batch(open_channel(bus, "late", SHMBUS_POST_ONLY), batch, 2, 0));
	expect_text(late, "one");
	must_succeed(shmbus_channel_watch(late, NULL));
	cr_assert(is_readable(shmbus_event_fd(bus), 0));
	cr_assert_eq(expect_event(bus, SHMBUS_EVENT_MESSAGE).message.index, 1);
}

#define EXCHANGES 20000

/* Edge-triggered, which forgives no lost wake-up. */
static void answer_in_epoll(void *own_network)
{
	struct shmbus *bus;
	struct shmbus_event event;
	int epoll = epoll_create1(0), rc;

	say(!own_network || unshare(CLONE_NEWNET) == 0);
	bus = open_bus();
	watch(bus, "talk", 0);
	must_succeed(epoll_ctl(epoll, EPOLL_CTL_ADD, shmbus_event_fd(bus),
			       &(struct epoll_event){ .events = EPOLLIN | EPOLLET }));
	say(0);
	while (epoll_wait(epoll, &(struct epoll_event){}, 1, -1) == 1) {
		while ((rc = shmbus_next_event(bus, &event, 0)) == 0)
			must_succeed(shmbus_post(event.channel, event.message.data,
						 event.message.size, 0));
		must(rc == -EAGAIN);
	}
}

/* Lost wake-ups would each wait for the backstop, and so run into the test's timeout. */
static void converse(bool across_networks)
{
	struct child *peer = spawn(answer_in_epoll, across_networks ? &across_networks : NULL);
	struct shmbus *bus = open_bus();
	struct shmbus_channel *channel = watch(bus, "talk", 0);

	if (!hear(peer))
		cr_skip_test("it needs the privilege to make a network namespace");
	hear(peer);
	for (uint64_t i = 0; i < EXCHANGES; i++) {
		struct shmbus_event event;

		must_succeed(post_pattern(channel, 16, i, 0));
		event = i % 4 ? poll_event(bus, SHMBUS_EVENT_MESSAGE)
			      : expect_event(bus, SHMBUS_EVENT_MESSAGE);
		must(has_pattern(event.message.data, 16, i));
		if (i % 3)
			expect_no_event(bus);
	}
}

TEST(descriptor, loses_no_wake_up)
{
	converse(false);
}

TEST(descriptor, loses_none_across_network_namespaces)
{
	converse(true);
}

static void stall(int)
{
	say(0);
	await_cue();
}

/* Its knock is held up, and then fails as it would from another network namespace. */
static void post_with_a_slow_failing_knock(void *)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	await_cue();
	must_succeed(sigaction(SIGSYS, &(struct sigaction){ .sa_handler = stall }, NULL));
	forbid_system_call(SYS_sendto, SECCOMP_RET_TRAP);
	post_text(sender, "first");
}

TEST(descriptor, stays_alive_when_a_relayed_knock_comes_after_its_event_was_taken)
{
	struct child *sender = spawn(post_with_a_slow_failing_knock, NULL);
	struct shmbus *bus = open_bus();

	watch(bus, "news", 0);
	cr_assert_not(is_readable(shmbus_event_fd(bus), 0));
	tell(sender);
	hear(sender);
	expect_event(bus, SHMBUS_EVENT_MESSAGE);
	/* This leaves the client with nothing to do, and does not drain the descriptor. */
	shmbus_event_cancel(bus);
	cr_assert_eq(shmbus_next_event(bus, &(struct shmbus_event){}, PATIENCE), -ECANCELED);
	tell(sender);
	cr_assert_eq(await_exit(sender), 0);
	await_other_threads_asleep();
	post_text(open_channel(open_bus(), "news", SHMBUS_POST_ONLY), "second");
	cr_assert_arr_eq(poll_event(bus, SHMBUS_EVENT_MESSAGE).message.data, "second", 6);
}

static void post_on_cue(void *fatal_calls)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	await_cue();
	/* Or the library's thread could be the one to make a forbidden call. */
	await_other_threads_asleep();
	forbid_system_call(SYS_sendto, SECCOMP_RET_KILL_PROCESS);
	if (fatal_calls)
		forbid_system_call(SYS_futex, SECCOMP_RET_KILL_PROCESS);
	for (int i = 0; i < 1000; i++)
		post_text(sender, "x");
}

TEST(descriptor, costs_senders_no_system_call_while_the_client_is_busy)
{
	struct shmbus *bus = open_bus();
	struct child *sender = spawn(post_on_cue, bus);

	watch(bus, "news", 0);
	watch(bus, "other", 0);
	post_text(open_channel(bus, "other", SHMBUS_POST_ONLY), "keeps it busy");
	poll_event(bus, SHMBUS_EVENT_MESSAGE);
	tell(sender);
	cr_assert_eq(await_exit(sender), 0);
	for (int i = 0; i < 1000; i++)
		poll_event(bus, SHMBUS_EVENT_MESSAGE);
	expect_no_event(bus);
}

TEST(descriptor, a_sender_that_dies_between_publishing_and_waking_strands_nothing)
{
	struct shmbus *bus = open_bus();
	struct child *sender = spawn(post_on_cue, NULL);

	watch(bus, "news", 0);
	cr_assert_not(is_readable(shmbus_event_fd(bus), 0));
	tell(sender);
	cr_assert_eq(await_exit(sender), 128 + SIGSYS);
	poll_event(bus, SHMBUS_EVENT_MESSAGE);
	expect_no_event(bus);
}

TEST(descriptor, the_libuv_example_follows_peers_leaders_and_messages)
{
	struct shmbus *bus = open_bus();
	struct child *first = start("first", "shmbus-uv-example"), *second;
	g_autofree char *death = g_strdup_printf("pid %d died\n", first->pid);
	struct shmbus_leader leader = {};

	await_contents("first.out", "leading\n");
	second = start("second", "shmbus-uv-example");
	await_contents("second.out", "the leader is pid");
	await_picture(bus, "service", "Xx");
	post_text(open_channel(bus, "invalidations", SHMBUS_POST_ONLY), "user:7");
	await_contents("first.out", "invalidate user:7\n");
	await_contents("second.out", "invalidate user:7\n");
	kill_child(first);
	await_contents("second.out", death);
	await_contents("second.out", "leading\n");
	must_succeed(shmbus_leader_get(bus, "service", &leader));
	must_succeed(shmbus_send(bus, leader.client, "ping", 4, 0));
	cr_assert_arr_eq(expect_event(bus, SHMBUS_EVENT_DIRECT).message.data, "pong", 4);
	acquire(open_lock(bus, "service"), SHMBUS_EXCLUSIVE | SHMBUS_STEAL);
	await_contents("second.out", "deposed\n");
	must_succeed(kill(second->pid, SIGTERM));
	cr_assert_eq(await_exit(second), 0);
}
