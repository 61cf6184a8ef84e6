/*
 * A waiter watches the life of the nearest request in its way. One that watched any other would
 * still be granted, but late after a death, so this looks inside the handles.
 */
#include "lock/lock.h"

/* The tests have their own. */
#undef KIB
#undef MIB
#include "test.h"

SUITE(blocker);

#define REQUESTS_MAX 120
#define STEPS 4000

struct place {
	/* NULL for a request of the other process. */
	struct shmbus_lock *lock;
	bool is_shared;
};

/* In the order in which they asked, so the holders come first. */
static struct place places[REQUESTS_MAX + 1];
static size_t count;
static bool *others_mode;

static struct shmbus_lock *request(struct shmbus *bus, unsigned flags)
{
	struct shmbus_lock *lock;

	must_succeed(shmbus_lock_open(bus, "l", &lock));
	must_succeed(shmbus_lock_request(lock, flags, SHMBUS_FOREVER, NULL));
	return lock;
}

static void request_on_cue(void *)
{
	for (struct shmbus *bus = open_bus();; say(0)) {
		await_cue();
		request(bus, *others_mode ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE);
	}
}

static size_t holder_count(void)
{
	size_t holders = count > 0;

	while (holders < count && places[0].is_shared && places[holders].is_shared)
		holders++;
	return holders;
}

static void drop(size_t place)
{
	shmbus_lock_close(places[place].lock);
	memmove(&places[place], &places[place + 1], (--count - place) * sizeof(*places));
}

static void steal(struct shmbus *bus)
{
	struct shmbus_lock *thief = request(bus, SHMBUS_EXCLUSIVE | SHMBUS_STEAL);

	for (size_t robbed = holder_count(); robbed--;)
		drop(0);
	memmove(&places[1], &places[0], count++ * sizeof(*places));
	places[0] = (struct place){ thief, false };
}

static bool watches(struct shmbus *bus, size_t waiter, size_t other)
{
	const struct blocker *blocker = &places[waiter].lock->request.blocker;

	return places[other].lock ? blocker->seat == places[other].lock->seat
				  : blocker->client != shmbus_client_id(bus);
}

static bool waits_rightly(struct shmbus *bus, size_t waiter, size_t holders)
{
	for (size_t other = waiter; other--;) {
		if (places[waiter].is_shared && places[other].is_shared)
			continue;
		if (watches(bus, waiter, other))
			return true;
		/* Any holder will do, but only the nearest waiter. */
		if (other >= holders)
			break;
	}
	return false;
}

static bool is_in_order(struct shmbus *bus)
{
	size_t holders = holder_count();

	while (shmbus_next_event(bus, &(struct shmbus_event){}, 0) == 0)
		;
	for (size_t i = 0; i < count; i++)
		if (places[i].lock &&
		    !(i < holders ? places[i].lock->token
				  : !places[i].lock->token && waits_rightly(bus, i, holders)))
			return false;
	return true;
}

static void check_try(struct shmbus_lock *lock, bool is_shared)
{
	bool fits = !count || (is_shared && places[0].is_shared && holder_count() == count);

	must(try_acquire(lock, is_shared ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE) ==
	     (fits ? 0 : -EAGAIN));
	must(!fits || shmbus_lock_release(lock) == 0);
}

TEST(blocker, is_the_nearest_through_quits_thefts_and_deaths)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct shmbus *bus = open_bus();
	struct shmbus_lock *trier = open_lock(bus, "l");
	struct child *other = NULL;

	others_mode = shared_memory(sizeof(*others_mode));
	for (int step = 0; step < STEPS; step++) {
		int dice = g_rand_int_range(random, 0, 100);
		bool is_shared = g_rand_int_range(random, 0, 3);
		size_t place = g_rand_int_range(random, 0, dice % 2 ? 3 : REQUESTS_MAX);

		describe_failures("step %d, dice %d", step, dice);
		other = other ? other : spawn(request_on_cue, NULL);
		if (dice < 30 && count < REQUESTS_MAX) {
			places[count++] = (struct place){
				request(bus, is_shared ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE),
				is_shared
			};
		} else if (dice < 45 && count < REQUESTS_MAX) {
			*others_mode = is_shared;
			tell(other);
			hear(other);
			places[count++] = (struct place){ NULL, is_shared };
		} else if (dice < 49) {
			kill_child(g_steal_pointer(&other));
			for (size_t i = count; i--;)
				if (!places[i].lock)
					drop(i);
		} else if (dice < 53 && count < REQUESTS_MAX) {
			steal(bus);
		} else if (place < count && places[place].lock) {
			drop(place);
		}
		EVENTUALLY(is_in_order(bus));
		check_try(trier, g_rand_boolean(random));
	}
	while (count)
		drop(count - 1);
}
