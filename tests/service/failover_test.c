/* Terms, and what becomes of calls when the leader changes. */
#include "service.h"
#include "test.h"

#include <stdatomic.h>

SUITE(failover);

struct diary {
	struct shmbus *bus;
	atomic_uint opens;
	atomic_uint closes;
	atomic_int open_result;
	struct shmbus_request *_Atomic kept;
};

static int open_unannounced(void *context, const struct shmbus_grant *grant)
{
	struct diary *diary = context;
	struct shmbus_leader leader;

	must(shmbus_token_verify(diary->bus, "s", grant->token) == 0);
	must(shmbus_leader_get(diary->bus, "s", &leader) == -ESRCH);
	diary->opens++;
	return diary->open_result ? shmbus_fail(diary->open_result, "the disk is missing") : 0;
}

static void keep_one(void *context, struct shmbus_request *request)
{
	((struct diary *)context)->kept = request;
}

static void answer_at_close(void *context)
{
	struct diary *diary = context;

	diary->closes++;
	if (diary->kept)
		echo(NULL, atomic_exchange(&diary->kept, NULL));
}

static struct shmbus_server *serve_with_diary(struct diary *diary)
{
	diary->bus = open_bus();
	return serve(diary->bus, (struct shmbus_service){ .open = open_unannounced,
							  .handle = keep_one,
							  .close = answer_at_close,
							  .context = diary });
}

/* Calls move on only while events are taken. */
#define WHILE_TAKING_EVENTS_UNTIL(bus, condition)                                                  \
	EVENTUALLY((condition) || (expect_no_event(bus), false))

TEST(failover, a_term_opens_before_it_is_announced_and_closes_before_it_is_released)
{
	static struct diary first, second;
	struct shmbus *bus = open_bus();
	struct shmbus_server *server = serve_with_diary(&first);

	start_call(open_caller(bus), "kept", OPTIONS());
	WHILE_TAKING_EVENTS_UNTIL(bus, first.kept);
	serve_with_diary(&second);
	await_picture(bus, "s", "Xx");
	shmbus_server_resign(server);
	EVENTUALLY(second.opens == 1);
	must(first.opens == 1 && first.closes == 1);
	expect_reply(bus, "kept", 0);
	await_picture(bus, "s", "Xx");
}

TEST(failover, a_failed_open_passes_the_turn_on_and_is_tried_ever_more_rarely)
{
	static struct diary broken = { .open_result = -EIO };
	struct shmbus_caller *caller = open_caller(open_bus());
	int64_t began = now();
	struct shmbus_server *working;

	serve_with_diary(&broken);
	EVENTUALLY(broken.opens >= 5);
	must(now() - began >= (20 + 40 + 80 + 160) * MILLISECOND);
	must_fail(call_text(caller, "a", OPTIONS(.timeout_ns = MILLISECOND), NULL), ETIMEDOUT,
		  "cannot be opened: the disk is missing");
	working = serve(open_bus(), (struct shmbus_service){ .handle = echo });
	must_succeed(call_text(caller, "b", OPTIONS(), NULL));
	must(broken.closes == 0);
	shmbus_server_close(disown(working));
}

TEST(failover, untaken_and_repeatable_calls_go_to_the_successor_and_the_rest_are_unknown)
{
	struct child *first = spawn_server(), *second = spawn_server();
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);
	int64_t answered = 0, heard = 0;

	await_leader(bus, first);
	start_call(caller, "Plain", OPTIONS());
	start_call(caller, "Idempotent", OPTIONS(.flags = SHMBUS_IDEMPOTENT, .attempts = 1));
	start_call(caller, "Keyed", OPTIONS(.key = "k", .attempts = 1));
	must(hear(first) + hear(first) + hear(first) == 'P' + 'I' + 'K');
	stop_child(first);
	start_call(caller, "untaken", OPTIONS());
	kill_child(first);
	must(expect_reply(bus, "Plain", -ECONNRESET).reply->may_have_run);
	must(strstr(shmbus_last_error(), "leader changed, outcome unknown"));
	tell(second);
	tell(second);
	for (int i = 0; i < 3; i++) {
		struct shmbus_event event = poll_event(bus, SHMBUS_EVENT_REPLY);

		must(!event.error && is_text(event.reply, event.context));
		answered += *(const char *)event.context;
		heard += hear(second);
	}
	must(answered == 'I' + 'K' + 'u' && heard == answered);
	must(service_counts(bus).resends == 3 && service_counts(bus).unknown_outcomes == 1);
}

static void call_plainly(void *)
{
	say(call_text(open_caller(open_bus()), "Plain", OPTIONS(), NULL));
}

TEST(failover, a_blocked_caller_hears_of_a_death_though_nobody_succeeds)
{
	struct child *server = spawn_server(), *caller = spawn(call_plainly, NULL);

	must(hear(server) == 'P');
	await_futex_sleep(caller->pid);
	kill_child(server);
	must(hear(caller) == -ECONNRESET);
}

static void rob(struct shmbus *bus)
{
	struct shmbus_lock *thief = open_lock(bus, "s");

	acquire(thief, SHMBUS_EXCLUSIVE | SHMBUS_STEAL);
	must_succeed(shmbus_lock_release(thief));
}

TEST(failover, a_robbed_leaders_late_reply_is_discarded_and_counted)
{
	struct child *first = spawn_server(), *second = spawn_server();
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);
	struct shmbus_leader leader;
	struct shmbus_event event;

	await_leader(bus, first);
	start_call(caller, "Again", OPTIONS(.flags = SHMBUS_IDEMPOTENT));
	must(hear(first) == 'A');
	stop_child(first);
	start_call(caller, "once", OPTIONS());
	rob(bus);
	expect_reply(bus, "once", 0);
	resume_child(first);
	tell(first);
	EVENTUALLY(service_counts(bus).stale_replies == 1);
	await_picture(bus, "s", "Xx");
	expect_no_event(bus);
	must(!has_spoken(first));
	tell(second);
	event = expect_reply(bus, "Again", 0);
	must(shmbus_leader_get(bus, "s", &leader) == 0 && leader.pid == second->pid);
	must(event.reply->token == leader.token);
}

TEST(failover, a_request_outlives_its_server_and_its_bus)
{
	static struct diary diary;
	struct shmbus *bus = open_bus(), *serving = open_bus();
	struct shmbus_server *server =
		serve(serving, (struct shmbus_service){ .handle = keep_one, .context = &diary });

	start_call(open_caller(bus), "kept", OPTIONS());
	WHILE_TAKING_EVENTS_UNTIL(bus, diary.kept);
	shmbus_close(disown(serving));
	expect_reply(bus, "kept", -ECONNRESET);
	shmbus_server_close(disown(server));
	must(diary.kept->size == 4 && shmbus_time_left(diary.kept) == 0);
	must_fail(shmbus_respond(diary.kept, "late", 4), ENOLCK, "term is over");
}

static void *call_until_closed(void *caller)
{
	return GINT_TO_POINTER(call_text(caller, "x", OPTIONS(), NULL));
}

TEST(failover, closing_the_bus_ends_a_call)
{
	struct shmbus *bus = open_bus();
	GThread *thread = g_thread_new(NULL, call_until_closed, open_caller(bus));

	shmbus_close(disown(bus));
	must(GPOINTER_TO_INT(g_thread_join(thread)) == -ESHUTDOWN);
}

static void echo_when_set(void *is_set, struct shmbus_request *request)
{
	EVENTUALLY(g_atomic_int_get((int *)is_set));
	echo(NULL, request);
}

TEST(failover, a_withdrawal_returns_at_once_and_lets_a_running_handler_finish)
{
	static int may_answer;
	struct shmbus *bus = open_bus();
	struct shmbus_server *server =
		serve(open_bus(),
		      (struct shmbus_service){ .handle = echo_when_set, .context = &may_answer });
	struct child *successor;

	must_succeed(shmbus_leader_watch(bus, "s", &(struct shmbus_leader){}, PATIENCE));
	successor = spawn_server();
	start_call(open_caller(bus), "x", OPTIONS());
	EVENTUALLY(service_counts(bus).calls == 1);
	shmbus_server_withdraw(server);
	cr_assert_str_eq(lock_picture(bus, "s"), "Xx");
	g_atomic_int_set(&may_answer, true);
	expect_reply(bus, "x", 0);
	await_leader(bus, successor);
	/* Unlike after a resignation, it does not queue again. */
	kill_child(successor);
	must(call_text(open_caller(bus), "y", OPTIONS(.timeout_ns = 50 * MILLISECOND), NULL) ==
	     -ETIMEDOUT);
}
