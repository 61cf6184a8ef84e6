/* shmbus_check_while_waiting(), on each wait that it applies to. */
#include "service.h"
#include "test.h"

#include <stdatomic.h>

SUITE(interruption);

enum kind { ACQUIRE, CAMPAIGN, CALL, KINDS };

static atomic_int checks, checks_allowed;
static atomic_bool was_signalled;

static int count_check(void)
{
	return ++checks > checks_allowed;
}

/* For the name "s", which somebody else holds and nobody serves. */
static int wait_for(struct shmbus *bus, enum kind kind, int64_t timeout)
{
	if (kind == ACQUIRE)
		return shmbus_lock_acquire(open_lock(bus, "s"), SHMBUS_EXCLUSIVE, timeout, NULL);
	if (kind == CAMPAIGN)
		return shmbus_campaign(open_election(bus, "s"), timeout, NULL);
	return call_text(open_caller(bus), "x", OPTIONS(.timeout_ns = timeout), NULL);
}

TEST(interruption, the_check_runs_without_a_signal_until_it_ends_the_wait)
{
	struct shmbus *bus = open_bus();

	acquire(open_lock(open_bus(), "s"), SHMBUS_EXCLUSIVE);
	shmbus_check_while_waiting(count_check);
	checks_allowed = 2;
	for (enum kind kind = 0; kind < KINDS; kind++) {
		checks = 0;
		/* Too short for three of the sleeps that a wait has otherwise. */
		must_fail(wait_for(bus, kind, 1800 * MILLISECOND), ECANCELED, "cancelled");
		must(checks == 3);
		cr_assert_str_eq(lock_picture(bus, "s"), "X");
	}
}

static void note_signal(int)
{
	was_signalled = true;
}

static int check_for_signal(void)
{
	return was_signalled;
}

static void wait_until_signalled(void *)
{
	struct shmbus *bus = open_bus();

	must_succeed(sigaction(SIGINT, &(struct sigaction){ .sa_handler = note_signal }, NULL));
	shmbus_check_while_waiting(check_for_signal);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		was_signalled = false;
		say(0);
		say(wait_for(bus, kind, PATIENCE));
	}
}

TEST(interruption, a_signal_can_end_each_wait)
{
	struct child *waiter;

	acquire(open_lock(open_bus(), "s"), SHMBUS_EXCLUSIVE);
	waiter = spawn(wait_until_signalled, NULL);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		hear(waiter);
		await_futex_sleep(waiter->pid);
		must_succeed(kill(waiter->pid, SIGINT));
		must(hear(waiter) == -ECANCELED);
	}
}

static void *acquire_with_checks(void *lock)
{
	shmbus_check_while_waiting(count_check);
	acquire(lock, SHMBUS_EXCLUSIVE);
	return NULL;
}

TEST(interruption, a_wait_that_goes_on_keeps_its_place)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *holder = open_lock(bus, "s");
	GThread *thread;
	int seen;

	checks_allowed = INT_MAX;
	acquire(holder, SHMBUS_EXCLUSIVE);
	thread = g_thread_new(NULL, acquire_with_checks, open_lock(bus, "s"));
	await_picture(bus, "s", "Xx");
	must_succeed(shmbus_lock_request(open_lock(bus, "s"), SHMBUS_SHARED, PATIENCE, NULL));
	seen = checks;
	EVENTUALLY(checks > seen + 1);
	must_succeed(shmbus_lock_release(holder));
	g_thread_join(thread);
	cr_assert_str_eq(lock_picture(bus, "s"), "Xs");
}

static int check_for_request(void)
{
	return checks;
}

static void keep_request(void *kept, struct shmbus_request *request)
{
	*(struct shmbus_request **)kept = request;
	checks++;
}

TEST(interruption, a_call_that_it_ends_is_given_up)
{
	struct shmbus_caller *caller = open_caller(open_bus());
	struct shmbus_request *request = NULL;
	struct shmbus_reply reply;

	serve(open_bus(), (struct shmbus_service){ .handle = keep_request, .context = &request });
	shmbus_check_while_waiting(check_for_request);
	must(call_text(caller, "x", OPTIONS(), &reply) == -ECANCELED && reply.may_have_run);
	must(shmbus_time_left(request) == 0);
	shmbus_respond(request, NULL, 0);
}

static void *time_out_unchecked(void *bus)
{
	must(wait_for(bus, ACQUIRE, 10 * MILLISECOND) == -ETIMEDOUT);
	return NULL;
}

TEST(interruption, it_is_for_one_thread_until_turned_off_and_only_while_that_waits)
{
	struct shmbus *bus = open_bus();

	shmbus_check_while_waiting(count_check);
	acquire(open_lock(bus, "s"), SHMBUS_EXCLUSIVE);
	must(wait_for(bus, ACQUIRE, 0) == -EAGAIN);
	g_thread_join(g_thread_new(NULL, time_out_unchecked, bus));
	shmbus_check_while_waiting(NULL);
	time_out_unchecked(bus);
	must(checks == 0);
}
