/* The wall clock jumps. Only the test's own processes see it do so. */
#include "test.h"

#include <dlfcn.h>

SUITE(clock);

#define DAY (24 * 60 * 60)
#define YEAR (INT64_C(365) * DAY)

static _Atomic int64_t jump_seconds;

/* This takes the place of the C library's in the whole test program, and so in libshmbus. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	static int (*_Atomic real)(clockid_t, struct timespec *);
	int rc;

	if (!real)
		real = dlsym(RTLD_NEXT, "clock_gettime");
	rc = real(clock, time);
	if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
		time->tv_sec += jump_seconds;
	return rc;
}

static const int64_t jumps[] = { YEAR, -YEAR, -40 * YEAR, 0 };

static void note_since(void *since, const struct shmbus_request_info *request)
{
	*(int64_t *)since = request->since_ns;
}

static void take_tokens_across_jumps(void *)
{
	uint64_t token = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(jumps); i++) {
		/* First on a bus that nobody uses, where the tokens' floor follows the clock. */
		for (int handle = 0; handle < 2; handle++) {
			struct shmbus *bus = open_bus();
			struct shmbus_lock *lock = open_lock(bus, "l");
			struct shmbus_grant grant;
			int64_t since = 0;

			jump_seconds = jumps[i];
			grant = acquire(lock, SHMBUS_EXCLUSIVE);
			must(grant.token > token);
			token = grant.token;
			/* Which shows that the library does see the jump. */
			must_succeed(shmbus_lock_query(bus, note_since, &since));
			must(llabs(since / SECOND - time(NULL) - jumps[i]) < DAY);
			must_succeed(shmbus_lock_release(lock));
		}
		close_all();
	}
}

TEST(clock, tokens_rise_across_a_jump_either_way)
{
	cr_assert_eq(await_exit(spawn(take_tokens_across_jumps, NULL)), 0);
}

static void lock_in_the_far_future(void *)
{
	jump_seconds = 150 * YEAR;
	say((int64_t)acquire(open_lock(open_bus(), "l"), SHMBUS_EXCLUSIVE).token);
}

TEST(clock, a_jump_of_centuries_does_not_use_the_tokens_up)
{
	uint64_t token = (uint64_t)hear(spawn(lock_in_the_far_future, NULL));

	cr_assert_gt(acquire(open_lock(open_bus(), "l"), SHMBUS_EXCLUSIVE).token, token);
}

[[noreturn]] static void *keep_jumping(void *)
{
	for (size_t i = 0;; i++, yield_briefly())
		jump_seconds = jumps[i % G_N_ELEMENTS(jumps)];
}

#define SPAN (30 * MILLISECOND)

/* A deadline on the wall clock would end too early, or else not before the test does. */
#define must_take_its_time(condition)                                                              \
	do {                                                                                       \
		int64_t began = now();                                                             \
                                                                                                   \
		must(condition);                                                                   \
		must(now() - began >= SPAN);                                                       \
	} while (0)

static void wait_across_jumps(void *)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *listener = open_channel(bus, "news", 0);
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY);
	struct shmbus_lock *held = open_lock(bus, "l"), *wanted = open_lock(bus, "l");
	struct shmbus_leader leader = {};
	struct shmbus_message message;
	struct shmbus_event event;

	g_thread_unref(g_thread_new(NULL, keep_jumping, NULL));
	acquire(held, SHMBUS_EXCLUSIVE);
	must_take_its_time(shmbus_receive(listener, &message, SPAN) == -ETIMEDOUT);
	fill_channel(sender, 8);
	must_take_its_time(shmbus_post(sender, "x", 1, SPAN) == -ETIMEDOUT);
	must_take_its_time(shmbus_lock_acquire(wanted, SHMBUS_SHARED, SPAN, NULL) == -ETIMEDOUT);
	must_take_its_time(shmbus_lock_hold(held, SPAN) == 0);
	must_take_its_time(shmbus_leader_watch(bus, "nobody", &leader, SPAN) == -ETIMEDOUT);
	must_take_its_time(shmbus_next_event(bus, &event, SPAN) == -ETIMEDOUT);
	must_take_its_time(shmbus_lock_request(wanted, SHMBUS_SHARED, SPAN, NULL) == 0 &&
			   expect_event(bus, SHMBUS_EVENT_REFUSED).error == -ETIMEDOUT);
	must_succeed(shmbus_lock_release(held));
}

TEST(clock, deadlines_hold_while_it_jumps_to_and_fro)
{
	cr_assert_eq(await_exit(spawn(wait_across_jumps, NULL)), 0);
}
