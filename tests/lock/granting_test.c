/* The rules of the queue, among the living. */
#include "test.h"

#include <sched.h>

SUITE(granting);

TEST(granting, modes_exclude_as_they_should_even_within_one_client)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *one = open_lock(bus, "l"), *two = open_lock(bus, "l");
	struct shmbus_lock *three = open_lock(bus, "l");

	acquire(one, SHMBUS_SHARED);
	acquire(two, SHMBUS_SHARED);
	cr_assert_str_eq(lock_picture(bus, "l"), "SS");
	must_succeed(shmbus_lock_release(one));
	must_fail(try_acquire(three, SHMBUS_EXCLUSIVE), EAGAIN, "\"l\" is held by client");
	must_succeed(shmbus_lock_release(two));
	must_succeed(try_acquire(three, SHMBUS_EXCLUSIVE));
	must_fail(try_acquire(one, SHMBUS_SHARED), EAGAIN, "held");
	must_fail(try_acquire(one, SHMBUS_EXCLUSIVE), EAGAIN, "held");
	must_succeed(try_acquire(open_lock(bus, "other"), SHMBUS_EXCLUSIVE));
	shmbus_lock_close(disown(three));
	cr_assert_str_eq(lock_picture(bus, "l"), "");
}

TEST(granting, misuse_is_an_immediate_error)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *lock = open_lock(bus, "a-b"), *reserved;

	must_fail(shmbus_lock_open(bus, "-", &reserved), EINVAL, "reserved");
	must_fail(shmbus_lock_release(lock), EPERM, "does not hold");
	must_fail(try_acquire(lock, SHMBUS_SHARED | SHMBUS_STEAL), EINVAL, "SHMBUS_STEAL");
	must_fail(try_acquire(lock, SHMBUS_SHARED | SHMBUS_EXCLUSIVE), EINVAL, "SHMBUS_EXCLUSIVE");
	must_fail(try_acquire(lock, 0x100), EINVAL, "0x100");
	must_fail(try_acquire(NULL, SHMBUS_SHARED), EINVAL, "NULL");
	acquire(lock, SHMBUS_SHARED);
	must_fail(shmbus_lock_acquire(lock, SHMBUS_SHARED, SHMBUS_FOREVER, NULL), EDEADLK,
		  "already");
	cr_assert_str_eq(lock_picture(bus, "a-b"), "S");
}

TEST(granting, is_first_come_first_served_with_readers_in_batches)
{
	const char *arrivals = "Xssxsx", *stages[] = { "SSxsx", "Sxsx", "Xsx", "Sx", "X", "" };
	struct shmbus *bus = open_bus();
	struct child *lockers[6];
	uint64_t token = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(lockers); i++) {
		g_autofree char *so_far = g_strndup(arrivals, i + 1);

		lockers[i] =
			spawn_locker("l", arrivals[i] == 's' ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE);
		await_picture(bus, "l", so_far);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(lockers); i++) {
		struct shmbus_grant grant = hear_grant(lockers[i]);

		cr_assert_gt(grant.token, token);
		cr_assert_eq(grant.previous, i ? SHMBUS_PREVIOUS_RELEASED : SHMBUS_PREVIOUS_NONE);
		token = grant.token;
		tell(lockers[i]);
		cr_assert_eq(hear(lockers[i]), 0);
		cr_assert_str_eq(lock_picture(bus, "l"), stages[i]);
	}
}

static void *give_up_on_cancel(void *lock)
{
	return GINT_TO_POINTER(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL));
}

TEST(granting, a_waiting_writer_keeps_readers_out_until_it_gives_up)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *writer = open_lock(bus, "l");
	struct child *reader;
	GThread *thread;

	acquire(open_lock(bus, "l"), SHMBUS_SHARED);
	thread = g_thread_new(NULL, give_up_on_cancel, writer);
	await_picture(bus, "l", "Sx");
	cr_assert_eq(try_acquire(open_lock(bus, "l"), SHMBUS_SHARED), -EAGAIN);
	reader = spawn_locker("l", SHMBUS_SHARED);
	await_picture(bus, "l", "Sxs");
	shmbus_lock_cancel(writer);
	cr_assert_eq(GPOINTER_TO_INT(g_thread_join(thread)), -ECANCELED);
	cr_assert_str_eq(lock_picture(bus, "l"), "SS");
	hear_grant(reader);
}

TEST(granting, tokens_rise_across_recycled_entries_and_recreated_buses)
{
	uint64_t token = 0;

	for (int round = 0; round < 6; round++) {
		struct shmbus *bus = open_bus();
		struct shmbus_lock *lock = disown(open_lock(bus, "l"));

		for (int i = 0; i < 5000; i++) {
			uint64_t next = acquire(lock, SHMBUS_EXCLUSIVE).token;

			must(next > token && shmbus_lock_release(lock) == 0);
			token = next;
		}
		shmbus_lock_close(lock);
		for (int i = 0; i < 3000; i++) {
			g_autofree char *name = g_strdup_printf("%d.%d", round, i);

			lock = disown(open_lock(bus, name));
			acquire(lock, SHMBUS_EXCLUSIVE);
			shmbus_lock_close(lock);
		}
		cr_assert_lt(bus_bytes(), (long long)MIB);
		close_all();
		if (round % 2)
			must_succeed(shmbus_destroy(NULL));
	}
}

#define CONTENDERS 8
#define TURNS 4000

struct guarded {
	volatile long writes;
	volatile uint64_t token;
	int readers;
};

/* By name each time, so that opens race too; some turns give up at once and try again. */
static void contend(void *argument)
{
	struct guarded *guarded = argument;
	struct shmbus *bus = open_bus();

	await_cue();
	for (int turn = 0; turn < TURNS; turn++) {
		struct shmbus_lock *lock = disown(open_lock(bus, "l"));
		unsigned mode = turn % 2 ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE;
		struct shmbus_grant grant;

		if (shmbus_lock_acquire(lock, mode, turn % 7 * MICROSECOND, &grant) < 0)
			grant = acquire(lock, mode);
		must(grant.token > guarded->token);
		if (mode == SHMBUS_SHARED) {
			g_atomic_int_inc(&guarded->readers);
			sched_yield();
			must(grant.token > guarded->token);
			g_atomic_int_add(&guarded->readers, -1);
		} else {
			long writes = guarded->writes;

			must(g_atomic_int_get(&guarded->readers) == 0);
			guarded->token = grant.token;
			sched_yield();
			guarded->writes = writes + 1;
		}
		shmbus_lock_close(lock);
	}
}

TEST(granting, contenders_never_overlap)
{
	struct guarded *guarded = shared_memory(sizeof(*guarded));
	struct shmbus *bus = open_bus();
	struct child *contenders[CONTENDERS];

	for (int i = 0; i < CONTENDERS; i++)
		contenders[i] = spawn(contend, guarded);
	for (int i = 0; i < CONTENDERS; i++)
		tell(contenders[i]);
	for (int i = 0; i < CONTENDERS; i++) {
		EVENTUALLY(shmbus_check(bus, NULL, NULL) < 0 || has_spoken(contenders[i]));
		must(has_spoken(contenders[i]));
		cr_assert_eq(await_exit(contenders[i]), 0);
	}
	cr_assert_eq(guarded->writes, CONTENDERS * TURNS / 2);
}
