/* Order keys. */
#include "service.h"
#include "test.h"

#include <pthread.h>
#include <stdatomic.h>

SUITE(order);

#define ORDERED(...) OPTIONS(.order = "key", __VA_ARGS__)

static void meet_others(void *barrier, struct shmbus_request *request)
{
	if (request->size)
		pthread_barrier_wait(barrier);
	echo(NULL, request);
}

TEST(order, different_keys_run_in_parallel_even_after_quick_calls)
{
	static const char *const keys[] = { "a", "b", "c", NULL, NULL };
	static pthread_barrier_t barrier;
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);

	pthread_barrier_init(&barrier, NULL, G_N_ELEMENTS(keys));
	serve(open_bus(),
	      (struct shmbus_service){ .handle = meet_others, .context = &barrier, .workers = 5 });
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < 200; i++)
			must_succeed(call_text(caller, "", OPTIONS(), NULL));
		for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
			start_call(caller, "meet", OPTIONS(.order = keys[i]));
		for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
			expect_reply(bus, "meet", 0);
	}
}

TEST(order, a_retry_keeps_its_place_and_holds_up_only_its_own_key)
{
	struct child *server = spawn_server();
	struct shmbus *one = open_bus(), *two = open_bus();
	struct shmbus_caller *other = open_caller(two);

	await_leader(one, server);
	start_call(open_caller(one), "?", ORDERED(.backoff_ns = 1));
	must(hear(server) == '?');
	start_call(other, "later", ORDERED());
	must(call_text(other, "free", OPTIONS(.order = "another"), NULL) == 0 &&
	     hear(server) == 'f');
	expect_reply(one, "?", 0);
	expect_reply(two, "later", 0);
	must(hear(server) == '?');
	must(hear(server) == 'l');
}

TEST(order, holds_across_a_handover_whoever_sends_again_first)
{
	struct child *first = spawn_server(), *second = spawn_server();
	struct shmbus *one = open_bus(), *two = open_bus();
	struct shmbus_caller *slow = open_caller(one), *quick = open_caller(two);

	await_leader(one, first);
	start_call(slow, "A", ORDERED());
	must(hear(first) == 'A');
	start_call(quick, "b", ORDERED());
	start_call(slow, "c", ORDERED());
	start_call(quick, "d", ORDERED());
	kill_child(first);
	must(call_text(quick, "free", OPTIONS(), NULL) == 0 && hear(second) == 'f');
	expect_reply(one, "A", -ECONNRESET);
	expect_reply(one, "c", 0);
	expect_reply(two, "b", 0);
	expect_reply(two, "d", 0);
	for (const char *expected = "bcd"; *expected; expected++)
		must(hear(second) == *expected);
}

static void start_and_stay(void *timeout)
{
	start_call(open_caller(open_bus()), "x", ORDERED(.timeout_ns = *(int64_t *)timeout));
	say(0);
	stay();
}

TEST(order, a_call_that_failed_or_was_abandoned_does_not_block_the_next)
{
	struct child *dead = spawn(start_and_stay, &(int64_t){ 2 * PATIENCE });
	struct child *stopped = spawn(start_and_stay, &(int64_t){ 200 * MILLISECOND }), *server;
	struct shmbus *bus = open_bus();
	struct shmbus_caller *closed = open_caller(bus), *caller = open_caller(bus);

	must(hear(dead) == 0 && hear(stopped) == 0);
	stop_child(stopped);
	start_call(closed, "y", ORDERED(.timeout_ns = 2 * PATIENCE));
	server = spawn_server();
	await_leader(bus, server);
	start_call(caller, "?", ORDERED(.attempts = 1, .timeout_ns = 2 * PATIENCE));
	shmbus_caller_close(disown(closed));
	kill_child(dead);
	must_succeed(call_text(caller, "z", ORDERED(), NULL));
	expect_reply(bus, "?", -EREMOTEIO);
	must(hear(server) == '?');
	must(hear(server) == 'z');
}

static void expect_in_turn(void *next, struct shmbus_request *request)
{
	must(!request->size || *(const uint64_t *)request->data == (*(uint64_t *)next)++);
	shmbus_respond(request, NULL, 0);
}

static void serve_in_turn(void *next)
{
	serve(open_bus(), (struct shmbus_service){ .handle = expect_in_turn, .context = next });
	stay();
}

TEST(order, holds_for_calls_that_a_full_mailbox_kept_back)
{
	static uint64_t body[MIB / 8], next;
	struct shmbus_call_options options = { .size = sizeof(options),
					       .order = "key",
					       .timeout_ns = PATIENCE };
	struct child *server = spawn(serve_in_turn, &next);
	struct shmbus *one = open_bus(), *two = open_bus();
	struct shmbus_caller *flood = open_caller(one), *last = open_caller(two);

	must_succeed(shmbus_call(flood, body, 8, &options, NULL));
	stop_child(server);
	for (body[0] = 1; body[0] <= 40; body[0]++)
		must_succeed(shmbus_call_async(flood, body, sizeof(body), &options, NULL));
	must_succeed(shmbus_call_async(last, body, 8, &options, NULL));
	resume_child(server);
	/* By its reply, the leader has read all that was sent. */
	must_succeed(call_text(last, "", OPTIONS(), NULL));
	for (int i = 0; i < 40; i++)
		must(!expect_event(one, SHMBUS_EVENT_REPLY).error);
	must(!expect_event(two, SHMBUS_EVENT_REPLY).error);
}

static struct shmbus *closing;
static atomic_int runs;

static void outlast_the_bus(void *context, struct shmbus_request *request)
{
	runs++;
	EVENTUALLY(shmbus_check(closing, NULL, NULL) == -ESHUTDOWN);
	echo(context, request);
}

TEST(order, holds_when_a_reply_is_lost_to_a_closing_bus)
{
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);
	struct child *successor;

	closing = open_bus();
	serve(closing, (struct shmbus_service){ .handle = outlast_the_bus });
	must_succeed(shmbus_leader_watch(bus, "s", &(struct shmbus_leader){}, PATIENCE));
	successor = spawn_server();
	start_call(caller, "a", ORDERED(.flags = SHMBUS_IDEMPOTENT));
	start_call(caller, "b", ORDERED());
	EVENTUALLY(runs);
	await_other_threads_asleep();
	shmbus_close(disown(closing));
	expect_reply(bus, "a", 0);
	expect_reply(bus, "b", 0);
	must(runs == 1 && hear(successor) == 'a');
}
