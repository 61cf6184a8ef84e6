/* Serving by events. */
#include "service.h"
#include "test.h"

SUITE(desk);

/* The requests that count as begun before they are taken. */
#define DESK_SIZE 256

static struct shmbus_server *offer(struct shmbus *bus)
{
	struct shmbus_server *server;

	must_succeed(shmbus_serve_events(bus, "s", bus, &server));
	return CLOSE_LATER(shmbus_server_close, server);
}

static struct shmbus_server *lead(struct shmbus *bus)
{
	struct shmbus_server *server = offer(bus);
	struct shmbus_leader leader = {};

	expect_event(bus, SHMBUS_EVENT_SERVER_OPEN);
	must_succeed(shmbus_server_proceed(server, NULL));
	must_succeed(shmbus_leader_watch(bus, "s", &leader, PATIENCE));
	return server;
}

static struct shmbus_request *expect_request(struct shmbus *bus, const char *text)
{
	struct shmbus_request *request = poll_event(bus, SHMBUS_EVENT_REQUEST).request;

	must(request->size == strlen(text) && memcmp(request->data, text, request->size) == 0);
	return request;
}

static void await_calls_begun(struct shmbus *bus, uint64_t count)
{
	EVENTUALLY(service_counts(bus).calls >= count);
}

TEST(desk, a_term_waits_for_its_opening_and_its_closing)
{
	struct shmbus *bus = open_bus(), *callers_bus = open_bus(), *successors_bus = open_bus();
	struct shmbus_caller *caller = open_caller(callers_bus);
	struct shmbus_server *server = offer(bus);
	struct shmbus_event opening = poll_event(bus, SHMBUS_EVENT_SERVER_OPEN);
	struct shmbus_request *request;

	must(opening.server == server && opening.context == bus);
	must_succeed(shmbus_token_verify(bus, "s", opening.grant.token));
	start_call(caller, "early", OPTIONS(.key = "operation"));
	must(shmbus_leader_watch(bus, "s", &(struct shmbus_leader){}, 20 * MILLISECOND) ==
	     -ETIMEDOUT);
	must_succeed(shmbus_server_proceed(server, NULL));
	/* It is sent only while its caller takes events. */
	EVENTUALLY((expect_no_event(callers_bus), service_counts(bus).calls == 1));
	request = expect_request(bus, "early");
	must(request->token == opening.grant.token && strcmp(request->key, "operation") == 0);
	must(request->client == shmbus_client_id(callers_bus));

	offer(successors_bus);
	await_picture(bus, "s", "Xx");
	shmbus_server_resign(server);
	poll_event(bus, SHMBUS_EVENT_SERVER_CLOSE);
	must(shmbus_next_event(successors_bus, &opening, 20 * MILLISECOND) == -ETIMEDOUT);
	echo(NULL, request);
	expect_reply(callers_bus, "early", 0);
	must_succeed(shmbus_server_proceed(server, NULL));
	poll_event(successors_bus, SHMBUS_EVENT_SERVER_OPEN);
	await_picture(bus, "s", "Xx");
}

TEST(desk, more_requests_than_it_holds_come_in_order_and_are_answered_in_any)
{
	enum { CALLS = 3 * DESK_SIZE };
	struct shmbus *bus = open_bus(), *callers_bus = open_bus();
	struct shmbus_caller *caller = open_caller(callers_bus);
	static struct shmbus_request *requests[CALLS];
	static char texts[CALLS][8];

	lead(bus);
	for (int i = 0; i < CALLS; i++) {
		snprintf(texts[i], sizeof(texts[i]), "%d", i);
		start_call(caller, texts[i], OPTIONS());
	}
	await_calls_begun(bus, DESK_SIZE);
	for (int i = 0; i < CALLS; i++)
		requests[i] = expect_request(bus, texts[i]);
	for (int i = CALLS; i-- > 0;) {
		echo(NULL, requests[i]);
		expect_reply(callers_bus, texts[i], 0);
	}
}

TEST(desk, a_failed_opening_gives_the_next_candidate_its_turn_and_callers_the_reason)
{
	struct shmbus *bus = open_bus();
	struct shmbus_server *server = offer(bus);
	struct shmbus_caller *caller = open_caller(open_bus());
	struct child *successor;

	expect_event(bus, SHMBUS_EVENT_SERVER_OPEN);
	must_succeed(shmbus_server_proceed(server, "the disk is full"));
	/* With no SERVER_CLOSE in between. */
	expect_event(bus, SHMBUS_EVENT_SERVER_OPEN);
	must_fail(call_text(caller, "x", OPTIONS(.timeout_ns = MILLISECOND), NULL), ETIMEDOUT,
		  "the disk is full");
	successor = spawn_server();
	must_succeed(shmbus_server_proceed(server, "it still is"));
	await_leader(bus, successor);
	must_succeed(call_text(caller, "x", OPTIONS(), NULL));
}

static void call_and_stay(void *)
{
	struct shmbus *bus = open_bus();

	say((int64_t)shmbus_client_id(bus));
	call_text(open_caller(bus), "x", OPTIONS(), NULL);
	stay();
}

TEST(desk, a_callers_death_comes_after_its_request)
{
	struct shmbus *bus = open_bus();
	struct shmbus_request *request;
	struct child *caller;
	uint64_t client;

	lead(bus);
	caller = spawn(call_and_stay, NULL);
	client = (uint64_t)hear(caller);
	await_calls_begun(bus, 1);
	kill_child(caller);
	request = expect_request(bus, "x");
	must(poll_event(bus, SHMBUS_EVENT_CALLER_GONE).message.sender == client);
	must(shmbus_respond(request, NULL, 0) == -ESRCH);
}

TEST(desk, a_theft_ends_the_term_and_discards_its_replies)
{
	struct shmbus *bus = open_bus(), *callers_bus = open_bus();
	struct shmbus_server *server = lead(bus);
	struct shmbus_request *request;

	start_call(open_caller(callers_bus), "x", OPTIONS());
	request = expect_request(bus, "x");
	acquire(open_lock(callers_bus, "s"), SHMBUS_EXCLUSIVE | SHMBUS_STEAL);
	poll_event(bus, SHMBUS_EVENT_SERVER_CLOSE);
	must(shmbus_respond(request, NULL, 0) == -ENOLCK);
	expect_reply(callers_bus, "x", -ECONNRESET);
	must_succeed(shmbus_server_proceed(server, NULL));
	await_picture(bus, "s", "Xx");
}

TEST(desk, a_withdrawal_lets_the_term_end_in_order_and_says_when_it_has)
{
	struct shmbus *bus = open_bus(), *callers_bus = open_bus(), *candidates_bus = open_bus();
	struct shmbus_server *server = lead(bus), *candidate = offer(candidates_bus);

	await_picture(bus, "s", "Xx");
	shmbus_server_withdraw(candidate);
	must(poll_event(candidates_bus, SHMBUS_EVENT_SERVER_DONE).server == candidate);
	cr_assert_str_eq(lock_picture(bus, "s"), "X");

	start_call(open_caller(callers_bus), "x", OPTIONS());
	await_calls_begun(bus, 1);
	shmbus_server_withdraw(server);
	shmbus_server_withdraw(server);
	echo(NULL, expect_request(bus, "x"));
	poll_event(bus, SHMBUS_EVENT_SERVER_CLOSE);
	must_succeed(shmbus_server_proceed(server, NULL));
	poll_event(bus, SHMBUS_EVENT_SERVER_DONE);
	cr_assert_str_eq(lock_picture(bus, "s"), "");
	expect_reply(callers_bus, "x", 0);
	expect_no_event(bus);
}

TEST(desk, a_withdrawal_during_the_opening_still_closes_the_term)
{
	struct shmbus *bus = open_bus();
	struct shmbus_server *server = offer(bus);

	expect_event(bus, SHMBUS_EVENT_SERVER_OPEN);
	shmbus_server_withdraw(server);
	must_succeed(shmbus_server_proceed(server, NULL));
	expect_event(bus, SHMBUS_EVENT_SERVER_CLOSE);
	must_succeed(shmbus_server_proceed(server, NULL));
	expect_event(bus, SHMBUS_EVENT_SERVER_DONE);
}

TEST(desk, a_close_passes_the_requests_that_were_not_taken_to_the_successor)
{
	enum { CALLS = DESK_SIZE + 20 };
	struct shmbus *bus = open_bus(), *callers_bus = open_bus();
	struct shmbus_caller *caller = open_caller(callers_bus);
	struct shmbus_server *server = lead(bus);

	serve(open_bus(), (struct shmbus_service){ .handle = echo });
	for (int i = 0; i < CALLS; i++)
		start_call(caller, "x", OPTIONS(.backoff_ns = 1));
	await_calls_begun(bus, DESK_SIZE);
	shmbus_server_close(disown(server));
	expect_no_event(bus);
	for (int i = 0; i < CALLS; i++)
		expect_reply(callers_bus, "x", 0);
}

enum stage { OFFERED, OPENING, SERVING, CLOSING, STAGES };

TEST(desk, the_server_or_its_bus_can_be_closed_at_any_stage)
{
	struct shmbus *observer = open_bus();

	for (int trial = 0; trial < 2 * STAGES; trial++) {
		enum stage stage = trial % STAGES;
		struct shmbus *bus = disown(open_bus());
		struct shmbus_server *server = disown(stage < SERVING ? offer(bus) : lead(bus));
		struct shmbus_caller *caller = disown(open_caller(observer));
		struct shmbus_request *request = NULL;

		if (stage == OPENING)
			expect_event(bus, SHMBUS_EVENT_SERVER_OPEN);
		if (stage >= SERVING) {
			start_call(caller, "taken", OPTIONS());
			start_call(caller, "left", OPTIONS());
			request = expect_request(bus, "taken");
		}
		if (stage == CLOSING)
			shmbus_server_resign(server);
		if (trial >= STAGES) {
			shmbus_close(g_steal_pointer(&bus));
			must(shmbus_server_proceed(server, NULL) == -ESHUTDOWN);
		}
		shmbus_server_close(server);
		cr_assert_str_eq(lock_picture(observer, "s"), "");
		must(!request || shmbus_respond(request, NULL, 0) == -ENOLCK);
		shmbus_close(bus);
		shmbus_caller_close(caller);
	}
}

static void close_inherited(void *server)
{
	must(shmbus_server_proceed(server, NULL) == -ECHILD);
	shmbus_server_withdraw(server);
	shmbus_server_close(server);
}

TEST(desk, a_forked_child_that_closes_it_leaves_the_parent_serving)
{
	struct shmbus *bus = open_bus(), *callers_bus = open_bus();

	must(await_exit(spawn(close_inherited, lead(bus))) == 0);
	start_call(open_caller(callers_bus), "x", OPTIONS());
	echo(NULL, expect_request(bus, "x"));
	expect_reply(callers_bus, "x", 0);
}

static void serve_event(const struct shmbus_event *event)
{
	if (event->request)
		echo(NULL, event->request);
	else
		must_succeed(shmbus_server_proceed(event->server, NULL));
}

static void count_reply(const struct shmbus_event *event)
{
	must(event->error == 0 && is_text(event->reply, "self"));
	++*(int *)event->context;
}

TEST(desk, one_thread_can_serve_and_call_itself_through_dispatch)
{
	struct shmbus_callbacks callbacks = { .size = sizeof(callbacks),
					      .reply = count_reply,
					      .server = serve_event };
	struct shmbus *bus = open_bus();
	int replies = 0;

	offer(bus);
	must_succeed(
		shmbus_call_async(open_caller(bus), "self", 4, patiently(&OPTIONS()), &replies));
	while (!replies)
		must_succeed(shmbus_dispatch(bus, &callbacks, PATIENCE));
}

TEST(desk, proceeding_out_of_turn_is_refused)
{
	struct shmbus *bus = open_bus();
	struct shmbus_server *server = offer(bus);

	/* The event is there, but has not been taken. */
	await_picture(bus, "s", "X");
	must(shmbus_server_proceed(server, NULL) == -EPERM);
	expect_event(bus, SHMBUS_EVENT_SERVER_OPEN);
	must_succeed(shmbus_server_proceed(server, NULL));
	must_fail(shmbus_server_proceed(server, NULL), EPERM, "neither opening nor closing");
	must_fail(
		shmbus_server_proceed(serve(bus, (struct shmbus_service){ .handle = echo }), NULL),
		EINVAL, "shmbus_serve_events()");
	must(shmbus_server_proceed(NULL, NULL) == -EINVAL);
	must(shmbus_serve_events(bus, "s", NULL, NULL) == -EINVAL);
	must(shmbus_serve_events(inspect_bus(), "s", NULL, &server) == -EROFS && !server);
	shmbus_server_withdraw(NULL);
}
