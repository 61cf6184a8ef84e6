/* Stealing, tokens, and looking at the table while it changes. */
#include "test.h"

SUITE(steal);

#define STEAL (SHMBUS_EXCLUSIVE | SHMBUS_STEAL)

TEST(steal, evicts_and_tells_every_holder_and_keeps_the_queue)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *blocking = open_lock(bus, "l"), *queued = open_lock(bus, "l");
	struct shmbus_lock *thief = open_lock(bus, "l");
	uint64_t token = acquire(blocking, SHMBUS_SHARED).token;
	struct shmbus_grant grant;
	struct child *waiter;

	must_succeed(shmbus_lock_request(queued, SHMBUS_SHARED, 0, NULL));
	waiter = spawn_locker("l", SHMBUS_EXCLUSIVE);
	await_picture(bus, "l", "SSx");
	grant = acquire(thief, STEAL);
	cr_assert(grant.previous == SHMBUS_PREVIOUS_STOLEN && grant.token > token);
	must_fail(shmbus_lock_hold(blocking, PATIENCE), ENOLCK, "stolen");
	cr_assert_eq(poll_event(bus, SHMBUS_EVENT_GRANTED).lock, queued);
	cr_assert_eq(poll_event(bus, SHMBUS_EVENT_STOLEN).lock, queued);
	must_fail(shmbus_lock_release(blocking), ENOLCK, "stolen");
	must_fail(shmbus_lock_release(queued), ENOLCK, "stolen");
	cr_assert_str_eq(lock_picture(bus, "l"), "Xx");
	must_succeed(shmbus_lock_release(thief));
	cr_assert_gt(hear_grant(waiter).token, grant.token);
}

TEST(steal, of_a_free_lock_is_a_grant_and_the_latest_thief_wins)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *first = open_lock(bus, "l"), *second = open_lock(bus, "l");
	struct shmbus_grant earlier = acquire(first, STEAL), later = acquire(second, STEAL);

	cr_assert_eq(earlier.previous, SHMBUS_PREVIOUS_NONE);
	must_fail(shmbus_token_verify(bus, "l", earlier.token), ENOLCK, "does not hold");
	must_succeed(shmbus_token_verify(inspect_bus(), "l", later.token));
	must_fail(shmbus_token_verify(bus, "other", later.token), ENOLCK, "\"other\"");
	must_fail(shmbus_token_verify(bus, "l", 0), ENOLCK, "does not hold");
	must_succeed(shmbus_lock_release(second));
	must_fail(shmbus_token_verify(bus, "l", later.token), ENOLCK, "does not hold");
	cr_assert_eq(shmbus_lock_release(first), -ENOLCK);
}

static void retake_and_stay(void *)
{
	struct shmbus_lock *lock = open_lock(open_bus(), "l");

	for (int i = 0; i < 3; i++)
		must(acquire(lock, SHMBUS_SHARED).token && shmbus_lock_release(lock) == 0);
	say((int64_t)acquire(lock, SHMBUS_EXCLUSIVE).token);
	stay();
}

/* A handle that finds the lock as it left it takes it in another way. */
TEST(steal, a_hold_that_was_taken_again_at_once_ends_like_any_other)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *lock = open_lock(bus, "l"), *other = open_lock(bus, "l");
	struct shmbus_grant grant = acquire(lock, SHMBUS_EXCLUSIVE);
	struct child *holder;

	for (int round = 0; round < 8; round++) {
		uint64_t last = grant.token;
		bool is_shared = round % 2;

		must_succeed(shmbus_lock_release(lock));
		must(!*lock_picture(bus, "l") && shmbus_token_verify(bus, "l", last) == -ENOLCK);
		grant = acquire(lock, is_shared ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE);
		must(grant.token > last && grant.previous == SHMBUS_PREVIOUS_RELEASED);
		must(strcmp(lock_picture(bus, "l"), is_shared ? "S" : "X") == 0);
		must(shmbus_token_verify(bus, "l", grant.token) == 0);
		must(try_acquire(other, SHMBUS_EXCLUSIVE) == -EAGAIN);
	}
	must(acquire(other, SHMBUS_EXCLUSIVE | SHMBUS_STEAL).previous == SHMBUS_PREVIOUS_STOLEN);
	must(shmbus_lock_release(lock) == -ENOLCK && try_acquire(lock, SHMBUS_SHARED) == -EAGAIN);
	must_succeed(shmbus_lock_release(other));
	holder = spawn(retake_and_stay, NULL);
	must(shmbus_token_verify(bus, "l", (uint64_t)hear(holder)) == 0);
	kill_child(holder);
	must(acquire(other, SHMBUS_EXCLUSIVE).previous == SHMBUS_PREVIOUS_DIED);
}

TEST(steal, a_dead_holders_token_is_not_current)
{
	struct child *holder = spawn_locker("l", SHMBUS_SHARED);
	uint64_t token = hear_grant(holder).token;

	must_succeed(shmbus_token_verify(open_bus(), "l", token));
	kill_child(holder);
	cr_assert_eq(shmbus_token_verify(inspect_bus(), "l", token), -ENOLCK);
}

static int use_lock(void *bus, const struct shmbus_grant *grant)
{
	must_succeed(shmbus_token_verify(bus, "l", grant->token));
	return 42;
}

static int get_robbed(void *bus, const struct shmbus_grant *grant)
{
	must(acquire(open_lock(bus, "l"), STEAL).token > grant->token);
	return 0;
}

TEST(steal, with_lock_gives_the_functions_result_unless_it_was_robbed)
{
	struct shmbus *bus = open_bus();

	cr_assert_eq(shmbus_with_lock(bus, "l", SHMBUS_EXCLUSIVE, 0, use_lock, bus), 42);
	cr_assert_str_eq(lock_picture(bus, "l"), "");
	must_fail(shmbus_with_lock(bus, "l", SHMBUS_SHARED, 0, get_robbed, bus), ENOLCK, "stolen");
	must_fail(shmbus_with_lock(bus, "l", SHMBUS_SHARED, 0, use_lock, bus), EAGAIN, "held");
}

/* It always holds one of the two. It swings once for each query, too seldom to spoil every try. */
static void swing_between_locks(void *shared)
{
	_Atomic int *queries = shared;
	struct shmbus *bus = open_bus();
	struct shmbus_lock *locks[2] = { open_lock(bus, "near") };

	for (int i = 0; i < 200; i++)
		open_lock(bus, (char[]){ 'n', (char)(i + 1), 0 });
	locks[1] = open_lock(bus, "far");
	acquire(locks[0], SHMBUS_EXCLUSIVE);
	say(0);
	for (unsigned turn = 0;; turn++) {
		for (int seen = *queries; *queries == seen;)
			yield_briefly();
		acquire(locks[(turn + 1) % 2], SHMBUS_EXCLUSIVE);
		must_succeed(shmbus_lock_release(locks[turn % 2]));
	}
}

static void count_request(void *count, const struct shmbus_request_info *request)
{
	*(int *)count += request->since_ns > 0;
}

TEST(steal, a_query_sees_all_names_at_one_instant)
{
	_Atomic int *queries = shared_memory(sizeof(*queries));
	struct shmbus *bus = open_bus();

	hear(spawn(swing_between_locks, (void *)queries));
	for (; *queries < 20000; ++*queries) {
		int held = 0;

		must_succeed(shmbus_lock_query(bus, count_request, &held));
		must(held >= 1);
	}
}
