/* Many processes at full speed, and senders that halt in the middle of a post. */
#include "test.h"

#include <sys/mman.h>

SUITE(stream);

#define SENDERS 4
#define LISTENERS 4

struct plan {
	uint64_t posts;
	size_t (*size_of)(uint64_t number);
	uint32_t listener_flags;
	uint64_t sender;
};

/* A message's number is its place among its sender's, times SENDERS, plus that sender. */
static void send_all(void *argument)
{
	const struct plan *plan = argument;
	struct shmbus_channel *channel = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	for (uint64_t number = plan->sender; number < plan->posts * SENDERS; number += SENDERS)
		must_succeed(post_pattern(channel, plan->size_of(number), number, PATIENCE));
}

static void read_all(void *argument)
{
	const struct plan *plan = argument;
	struct shmbus_channel *channel = open_channel(open_bus(), "news", plan->listener_flags);
	uint64_t next[SENDERS] = {}, digest = 0;
	struct shmbus_message message;

	say(0);
	for (uint64_t seen = 0; seen < plan->posts * SENDERS; seen += MAX(message.lost, 1)) {
		int rc = shmbus_receive(channel, &message, PATIENCE);
		uint64_t number;

		if (rc == -EOVERFLOW && plan->listener_flags)
			continue;
		must(rc == 0);
		number = *(const uint64_t *)message.data;
		must(message.size == plan->size_of(number));
		must(has_pattern(message.data, message.size, number));
		must(plan->listener_flags ? number / SENDERS >= next[number % SENDERS]
					  : number / SENDERS == next[number % SENDERS]);
		next[number % SENDERS] = number / SENDERS + 1;
		digest = (digest ^ number) * UINT64_C(0x100000001b3);
	}
	expect_silence(channel);
	say(plan->listener_flags ? 0 : (int64_t)digest);
}

static void run_plan(struct plan plan)
{
	struct child *senders[SENDERS], *listeners[LISTENERS];
	int64_t order;

	for (int i = 0; i < LISTENERS; i++)
		hear(listeners[i] = spawn(read_all, &plan));
	for (plan.sender = 0; plan.sender < SENDERS; plan.sender++)
		senders[plan.sender] = spawn(send_all, &plan);
	for (int i = 0; i < SENDERS; i++)
		cr_assert_eq(await_exit(senders[i]), 0);
	order = hear(listeners[0]);
	for (int i = 1; i < LISTENERS; i++)
		cr_assert_eq(hear(listeners[i]), order);
}

static size_t small_size(uint64_t number)
{
	return number % 3 ? 8 : 8 + number % 101;
}

static size_t any_size(uint64_t number)
{
	return 8 + number * 2654435761 % (number % 50 ? 3000 : 600000);
}

TEST(stream, four_million_messages_reach_four_listeners_in_one_order)
{
	run_plan((struct plan){ .posts = 1000000, .size_of = small_size });
}

TEST(stream, mixed_sizes_keep_that_order)
{
	run_plan((struct plan){ .posts = 10000, .size_of = any_size });
}

TEST(stream, lossy_listeners_never_see_a_torn_message)
{
	run_plan((struct plan){
		.posts = 300000, .size_of = small_size, .listener_flags = SHMBUS_LOSSY });
	run_plan((struct plan){
		.posts = 10000, .size_of = any_size, .listener_flags = SHMBUS_LOSSY });
}

static char *guarded_page;

static void stop_then_allow_access(int)
{
	raise(SIGSTOP);
	mprotect(guarded_page, 1, PROT_READ); /* NOLINT(bugprone-signal-handler): safe on Linux */
}

/* The message ends in a page that cannot be read, so the library's copy of it faults half-way. */
static void halt_inside_post(void *argument)
{
	struct shmbus_channel *channel = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	size_t size = *(size_t *)argument;
	char *data;

	guarded_page = (char *)shared_memory(2 * MIB) + MIB;
	data = guarded_page - size + 16;
	fill_pattern(data, size, 77);
	must_succeed(mprotect(guarded_page, 1, PROT_NONE));
	signal(SIGSEGV, stop_then_allow_access);
	must_succeed(shmbus_post(channel, data, size, PATIENCE));
}

TEST(stream, a_sender_halted_in_mid_post_delays_nobody)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	struct shmbus_channel *listener = open_channel(open_bus(), "news", 0);

	for (size_t size = 64; size < MIB; size *= 32) {
		struct child *stopped = spawn(halt_inside_post, &size);
		struct child *killed = spawn(halt_inside_post, &size);

		await_stop(stopped);
		await_stop(killed);
		kill_child(killed);
		for (uint64_t i = 0; i < 2 * (uint64_t)RING_POSTS; i++) {
			must_succeed(post_pattern(sender, i % 64 ? 64 : size, i, 0));
			expect_pattern(listener, i % 64 ? 64 : size, i);
		}
		resume_child(stopped);
		cr_assert_eq(await_exit(stopped), 0);
		expect_pattern(listener, size, 77);
		expect_silence(listener);
	}
}

static void return_each_post(void *)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .spin_ns = 1 };
	struct shmbus_channel *channel;

	must_succeed(shmbus_channel_open(open_bus(), "news", &options, &channel));
	say(0);
	for (;;) {
		struct shmbus_message message = receive(channel);

		must_succeed(shmbus_post(channel, message.data, message.size, 0));
	}
}

/* Lost wake-ups would each wait for the backstop, and so run into the test's timeout. */
TEST(stream, a_listener_that_is_falling_asleep_is_woken)
{
	struct shmbus_channel *channel = open_channel(open_bus(), "news", 0);

	hear(spawn(return_each_post, NULL));
	for (uint64_t i = 0; i < 20000; i++) {
		must_succeed(post_pattern(channel, 16, i, 0));
		expect_pattern(channel, 16, i);
	}
}
