/* A leader or a caller is halted. A plain call runs at most once, and calls keep their order. */
#include "service.h"
#include "sweep.h"

#include <stdatomic.h>

SWEEP_SUITE(halted_service);

static enum {
	ANNOUNCE,
	HANDLE,
	RESPOND,
	CLOSE,
	CALL,
	SEND_AGAIN,
	CLOSE_CALLER,
	CLOSE_BUS
} operation;
static struct shmbus *bus;
static struct shmbus_caller *caller;
static struct shmbus_server *server;

/* By a request's first character. */
static struct tally {
	atomic_int runs[128];
	atomic_int last;
	atomic_bool is_disordered;
} *tally;

static void count_run(const struct shmbus_request *request)
{
	int name = *(const unsigned char *)request->data % 128;

	tally->runs[name]++;
	if (g_ascii_isdigit(name) && atomic_exchange(&tally->last, name) > name)
		tally->is_disordered = true;
}

static void count_and_echo(void *context, struct shmbus_request *request)
{
	count_run(request);
	echo(context, request);
}

static void set_up(void)
{
	tally = tally ? memset(tally, 0, sizeof(*tally)) : shared_memory(sizeof(*tally));
	bus = open_bus();
	caller = open_caller(bus);
}

static void offer(void)
{
	serve(open_bus(), (struct shmbus_service){ .handle = count_and_echo, .workers = 1 });
}

static void start_both(void)
{
	start_call(caller, "1", OPTIONS(.order = "key"));
	start_call(caller, "2", OPTIONS(.order = "key", .flags = SHMBUS_IDEMPOTENT));
}

static void trace_from_here(void)
{
	static bool has_begun;

	if (has_begun)
		return;
	has_begun = true;
	sweep_pause();
	trace_begin();
}

static int open_traced(void *, const struct shmbus_grant *)
{
	if (operation == ANNOUNCE)
		trace_from_here();
	return 0;
}

static void end_trace_or_term(void *, uint64_t)
{
	static int terms;

	if (operation == CLOSE && !terms++)
		shmbus_server_resign(server);
	else if (operation != HANDLE)
		trace_end();
}

static void handle_traced(void *context, struct shmbus_request *request)
{
	char name = *(const char *)request->data;

	count_and_echo(context, request);
	if (operation == HANDLE && name == 'w')
		trace_from_here();
	if (operation == HANDLE && name == '2')
		trace_end();
}

static void close_traced(void *)
{
	if (operation == CLOSE)
		trace_from_here();
}

static void lead(void *)
{
	struct shmbus_service service = { sizeof(service), open_traced,           end_trace_or_term,
					  handle_traced,   .close = close_traced, .workers = 1 };

	must_succeed(shmbus_serve(open_bus(), "s", &service, &server));
	if (operation == HANDLE)
		must_succeed(call_text(open_caller(open_bus()), "w", OPTIONS(), NULL));
	for (;;)
		pause();
}

/* The thread that takes events is the one that is halted, in its first answer. */
static void lead_by_events(void *)
{
	struct shmbus *own = open_bus();
	struct shmbus_event event;

	must_succeed(shmbus_serve_events(own, "s", NULL, &server));
	expect_event(own, SHMBUS_EVENT_SERVER_OPEN);
	must_succeed(shmbus_server_proceed(server, NULL));
	must_succeed(shmbus_leader_watch(own, "s", &(struct shmbus_leader){}, PATIENCE));
	sweep_pause();
	event = expect_event(own, SHMBUS_EVENT_REQUEST);
	count_run(event.request);
	await_other_threads_asleep();
	trace_begin();
	shmbus_respond_as(event.request, SHMBUS_BINARY, "1", 1);
	trace_end();
	while (shmbus_next_event(own, &event, SHMBUS_FOREVER) == 0) {
		if (event.request)
			count_and_echo(NULL, event.request);
		else if (event.type != SHMBUS_EVENT_CALLER_GONE)
			must_succeed(shmbus_server_proceed(server, NULL));
	}
}

static void before_leader(struct child *)
{
	if (operation != CLOSE)
		start_both();
}

static void judge_leader(enum fate fate)
{
	struct shmbus_lock *thief = open_lock(bus, "s");
	int results[2];

	if (operation == CLOSE)
		start_both();
	offer();
	if (fate == ROBBED) {
		acquire(thief, SHMBUS_EXCLUSIVE | SHMBUS_STEAL);
		must_succeed(shmbus_lock_release(thief));
	} else {
		sweep_resume();
	}
	for (int i = 0; i < 2; i++) {
		struct shmbus_event event = expect_event(bus, SHMBUS_EVENT_REPLY);

		results[*(const char *)event.context - '1'] = event.error;
	}
	must(!tally->is_disordered && results[1] == 0);
	must(results[0] == 0 ? tally->runs['1'] == 1
			     : results[0] == -ECONNRESET && fate != STOPPED);
	/* One that was robbed comes round to queue again, whatever it was in the middle of. */
	if (fate == ROBBED && sweep_resume())
		await_picture(bus, "s", "Xx");
	must_succeed(call_text(caller, "3", OPTIONS(.order = "key"), NULL));
	must(tally->runs['1'] <= 1 && tally->runs['3'] == 1);
}

static void call(void *)
{
	struct shmbus *own = open_bus();
	struct shmbus_caller *handle = open_caller(own);
	struct shmbus_event event = {};

	if (operation != CALL)
		start_call(handle, "v", OPTIONS(.order = "key"));
	else
		must(shmbus_event_fd(own) >= 0);
	sweep_pause();
	trace_begin();
	if (operation == CALL)
		start_call(handle, "v", OPTIONS(.order = "key"));
	else if (operation == SEND_AGAIN)
		shmbus_next_event(own, &event, 0);
	else
		shmbus_caller_close(disown(handle));
	trace_end();
	if (operation != CLOSE_CALLER && !event.type)
		expect_reply(own, "v", 0);
	say(event.error);
}

static void before_caller(struct child *)
{
	offer();
	must_succeed(call_text(caller, "w", OPTIONS(), NULL));
}

static void judge_caller(enum fate fate)
{
	struct child *child;

	start_call(caller, "1", OPTIONS(.order = "key"));
	must_succeed(call_text(caller, "x", OPTIONS(.order = "another"), NULL));
	child = sweep_resume();
	must(!child || hear(child) == 0);
	expect_reply(bus, "1", 0);
	must(tally->runs['v'] == (operation != CLOSE_CALLER) ||
	     (fate != STOPPED && !tally->runs['v']) ||
	     (operation == CLOSE_CALLER && tally->runs['v'] == 1));
}

static struct child *late_leader;

static void set_up_late_leader(void)
{
	set_up();
	await_leader(bus, late_leader = spawn_server());
	stop_child(late_leader);
}

static void call_and_close_bus(void *)
{
	struct shmbus *own = open_bus();

	start_call(open_caller(own), "v", OPTIONS());
	await_other_threads_asleep();
	trace_begin();
	shmbus_close(disown(own));
	trace_end();
	stay();
}

/* The leader reads the request only once every unused entry has become a channel. */
static void judge_mailbox(enum fate)
{
	struct shmbus_channel *strangers[32];

	for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++)
		strangers[i] = open_channel(bus, (char[]){ (char)('A' + i), 0 }, 0);
	resume_child(late_leader);
	must_succeed(call_text(caller, "x", OPTIONS(), NULL));
	must_succeed(call_text(caller, "y", OPTIONS(), NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++)
		expect_silence(strangers[i]);
}

#define SWEEP_SERVICE(name, what, ...)                                                             \
	Test(halted_service, name)                                                                 \
	{                                                                                          \
		operation = what;                                                                  \
		sweep(&(struct scenario){ __VA_ARGS__ });                                          \
	}

SWEEP_SERVICE(begin_term, ANNOUNCE, ROBBED, set_up, lead, before_leader, judge_leader)
SWEEP_SERVICE(handle, HANDLE, ROBBED, set_up, lead, before_leader, judge_leader)
SWEEP_SERVICE(respond, RESPOND, ROBBED, set_up, lead_by_events, before_leader, judge_leader)
SWEEP_SERVICE(end_term, CLOSE, ROBBED, set_up, lead, before_leader, judge_leader)
SWEEP_SERVICE(start_call, CALL, 0, set_up, call, before_caller, judge_caller)
SWEEP_SERVICE(follow_leader, SEND_AGAIN, 0, set_up, call, before_caller, judge_caller)
SWEEP_SERVICE(close_caller, CLOSE_CALLER, 0, set_up, call, before_caller, judge_caller)
SWEEP_SERVICE(close_callers_bus, CLOSE_BUS, 0, set_up_late_leader, call_and_close_bus, NULL,
	      judge_mailbox)
