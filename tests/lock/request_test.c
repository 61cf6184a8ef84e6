/* Requests that queue without blocking. */
#include "test.h"

SUITE(request);

static struct shmbus_lock *request(struct shmbus *bus, const char *name, unsigned flags)
{
	struct shmbus_lock *lock = open_lock(bus, name);

	must_succeed(shmbus_lock_request(lock, flags, SHMBUS_FOREVER, lock));
	return lock;
}

TEST(request, queues_at_once_and_completes_later)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *first = request(bus, "l", SHMBUS_EXCLUSIVE);
	struct shmbus_lock *second = request(bus, "l", SHMBUS_EXCLUSIVE);
	struct shmbus_event event;

	cr_assert_str_eq(lock_picture(bus, "l"), "Xx");
	must_fail(shmbus_lock_request(second, SHMBUS_SHARED, 0, NULL), EDEADLK, "has a request");
	must_fail(try_acquire(first, SHMBUS_SHARED), EDEADLK, "has a request");
	must_fail(shmbus_lock_request(open_lock(bus, "l"), SHMBUS_SHARED, 0, NULL), EAGAIN, "held");
	event = poll_event(bus, SHMBUS_EVENT_GRANTED);
	cr_assert(event.lock == first && event.context == first);
	must_succeed(shmbus_token_verify(bus, "l", event.grant.token));
	expect_no_event(bus);
	must_succeed(shmbus_lock_release(first));
	event = poll_event(bus, SHMBUS_EVENT_GRANTED);
	cr_assert(event.lock == second && event.grant.previous == SHMBUS_PREVIOUS_RELEASED);
}

TEST(request, immediate_grants_come_in_order_across_names)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *locks[6];

	for (int i = 0; i < 6; i++)
		locks[i] = request(bus, (char[]){ (char)('a' + i % 3), 0 }, SHMBUS_SHARED);
	for (int i = 0; i < 6; i++)
		cr_assert_eq(expect_event(bus, SHMBUS_EVENT_GRANTED).lock, locks[i]);
}

#define NAMES 5000
#define SHUFFLED(i) ((i) * 1237 % NAMES)

static struct shmbus_lock *open_numbered(struct shmbus *bus, int number)
{
	g_autofree char *name = g_strdup_printf("%d", number);

	return open_lock(bus, name);
}

static void release_shuffled(void *)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *locks[NAMES];

	for (int i = 0; i < NAMES; i++)
		acquire(locks[i] = open_numbered(bus, i), SHMBUS_EXCLUSIVE);
	say(0);
	await_cue();
	for (int i = 0; i < NAMES; i++)
		must_succeed(shmbus_lock_release(locks[SHUFFLED(i)]));
}

TEST(request, so_do_those_that_another_process_makes_while_they_are_being_taken)
{
	struct child *holder = spawn(release_shuffled, NULL);
	struct shmbus *bus = open_bus();
	struct shmbus_lock *locks[NAMES];

	hear(holder);
	for (int i = 0; i < NAMES; i++)
		must_succeed(shmbus_lock_request(locks[i] = open_numbered(bus, i), SHMBUS_SHARED,
						 SHMBUS_FOREVER, NULL));
	tell(holder);
	for (int i = 0; i < NAMES; i++)
		must(poll_event(bus, SHMBUS_EVENT_GRANTED).lock == locks[SHUFFLED(i)]);
}

TEST(request, is_granted_when_the_holder_dies_even_if_no_event_is_taken)
{
	struct child *holder = spawn_locker("l", SHMBUS_EXCLUSIVE);
	struct shmbus *bus = open_bus();

	hear_grant(holder);
	request(bus, "l", SHMBUS_EXCLUSIVE);
	cr_assert_not(is_readable(shmbus_event_fd(bus), 0));
	kill_child(holder);
	await_picture(bus, "l", "X");
	cr_assert_eq(poll_event(bus, SHMBUS_EVENT_GRANTED).grant.previous, SHMBUS_PREVIOUS_DIED);
}

TEST(request, leaves_the_queue_at_its_deadline_or_a_cancel_even_so)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *writer = open_lock(bus, "l");
	int64_t began = now();

	acquire(open_lock(bus, "l"), SHMBUS_SHARED);
	must_succeed(shmbus_lock_request(writer, SHMBUS_EXCLUSIVE, 30 * MILLISECOND, NULL));
	await_picture(bus, "l", "S");
	cr_assert_geq(now() - began, 30 * MILLISECOND);
	must_fail(poll_event(bus, SHMBUS_EVENT_REFUSED).error, ETIMEDOUT, "\"l\" is held by");
	must_succeed(shmbus_lock_request(writer, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL));
	request(bus, "l", SHMBUS_SHARED);
	cr_assert_str_eq(lock_picture(bus, "l"), "Sxs");
	g_thread_join(g_thread_new(NULL, (GThreadFunc)(void (*)(void))shmbus_lock_cancel, writer));
	await_picture(bus, "l", "SS");
	for (int i = 0; i < 2; i++) {
		struct shmbus_event event;

		must_succeed(shmbus_next_event(bus, &event, PATIENCE));
		cr_assert_eq(event.type,
			     event.lock == writer ? SHMBUS_EVENT_REFUSED : SHMBUS_EVENT_GRANTED);
		cr_assert_eq(event.error, event.lock == writer ? -ECANCELED : 0);
	}
}

TEST(request, a_cancel_hands_on_a_grant_that_has_landed_with_its_news)
{
	struct child *holder = spawn_locker("l", SHMBUS_EXCLUSIVE);
	struct shmbus *bus = open_bus();
	struct shmbus_lock *cancelled, *next;

	hear_grant(holder);
	kill_child(holder);
	cancelled = request(bus, "l", SHMBUS_EXCLUSIVE);
	next = request(bus, "l", SHMBUS_EXCLUSIVE);
	await_picture(bus, "l", "Xx");
	shmbus_lock_cancel(cancelled);
	cr_assert_eq(expect_event(bus, SHMBUS_EVENT_REFUSED).error, -ECANCELED);
	cr_assert_eq(expect_event(bus, SHMBUS_EVENT_GRANTED).grant.previous, SHMBUS_PREVIOUS_DIED);
	shmbus_lock_cancel(next);
	expect_no_event(bus);
	must_succeed(shmbus_lock_release(next));
	must_succeed(shmbus_lock_request(next, SHMBUS_EXCLUSIVE, 0, NULL));
	expect_event(bus, SHMBUS_EVENT_GRANTED);
}

TEST(request, a_release_or_a_close_withdraws_it_without_an_event)
{
	struct shmbus *bus = open_bus(), *closing = disown(open_bus());
	struct shmbus_lock *granted = request(bus, "l", SHMBUS_EXCLUSIVE);
	struct shmbus_lock *released = request(bus, "l", SHMBUS_SHARED);
	struct shmbus_lock *closed = request(bus, "l", SHMBUS_EXCLUSIVE);

	request(closing, "l", SHMBUS_SHARED);
	must_succeed(shmbus_lock_release(released));
	shmbus_lock_close(disown(closed));
	shmbus_close(closing);
	cr_assert_str_eq(lock_picture(bus, "l"), "X");
	must_succeed(shmbus_lock_release(granted));
	expect_no_event(bus);
	must_succeed(try_acquire(released, SHMBUS_EXCLUSIVE));
}

struct race {
	struct shmbus_lock *lock;
	GAsyncQueue *cues;
	GAsyncQueue *results;
};

static void *acquire_on_each_cue(void *argument)
{
	struct race *race = argument;

	while (g_async_queue_pop(race->cues) == race)
		g_async_queue_push(race->results,
				   GINT_TO_POINTER(shmbus_lock_acquire(race->lock, SHMBUS_EXCLUSIVE,
								       PATIENCE, NULL) -
						   1));
	return NULL;
}

TEST(request, a_blocking_acquire_whose_cancel_meets_its_grant_holds_nothing)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *holder = open_lock(bus, "l");
	struct race race = { open_lock(bus, "l"), g_async_queue_new(), g_async_queue_new() };
	GThread *thread = g_thread_new(NULL, acquire_on_each_cue, &race);

	for (int round = 0; round < 500; round++) {
		acquire(holder, SHMBUS_EXCLUSIVE);
		g_async_queue_push(race.cues, &race);
		await_picture(bus, "l", "Xx");
		shmbus_lock_cancel(race.lock);
		must_succeed(shmbus_lock_release(holder));
		cr_assert_eq(GPOINTER_TO_INT(g_async_queue_pop(race.results)) + 1, -ECANCELED);
		cr_assert_str_eq(lock_picture(bus, "l"), "");
	}
	g_async_queue_push(race.cues, bus);
	g_thread_join(thread);
	g_async_queue_unref(race.cues);
	g_async_queue_unref(race.results);
}
