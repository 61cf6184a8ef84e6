/* Long queues on one name, where waiters follow links and seats are searched from the middle. */
#include "test.h"

SUITE(crowd);

#define CROWD 400
#define STEPS 20000

struct member {
	struct shmbus_lock *lock;
	bool is_shared;
	bool was_granted;
};

/* In the order in which they asked, so the holders come first. */
static struct member members[CROWD];
static size_t count;

static void join(struct shmbus *bus, bool is_shared)
{
	struct shmbus_lock *lock;

	must_succeed(shmbus_lock_open(bus, "l", &lock));
	must_succeed(shmbus_lock_request(lock, is_shared ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE,
					 SHMBUS_FOREVER, NULL));
	members[count++] = (struct member){ lock, is_shared, false };
}

static void leave(size_t place)
{
	shmbus_lock_close(members[place].lock);
	memmove(&members[place], &members[place + 1], (--count - place) * sizeof(*members));
}

/* With no wait, so that a wake-up that only the backstop would make counts as lost. */
static void expect_due_grants(struct shmbus *bus)
{
	struct shmbus_event event;

	for (size_t i = 0; i < count && (!i || (members[0].is_shared && members[i].is_shared));
	     i++) {
		if (members[i].was_granted)
			continue;
		must_succeed(shmbus_next_event(bus, &event, 0));
		must(event.type == SHMBUS_EVENT_GRANTED && event.lock == members[i].lock);
		members[i].was_granted = true;
	}
	must(shmbus_next_event(bus, &event, 0) == -EAGAIN);
}

TEST(crowd, is_served_in_order_while_some_join_and_some_quit)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct shmbus *bus = open_bus();

	for (int step = 0; step < STEPS; step++) {
		/* The queue swells and empties by turns. */
		int joining = step / 2500 % 2 ? 35 : 65, dice = g_rand_int_range(random, 0, 100);

		describe_failures("step %d", step);
		if (!count || (dice < joining && count < CROWD))
			join(bus, g_rand_int_range(random, 0, 3));
		else
			leave(g_rand_int_range(random, 0,
					       dice % 8 ? MIN((int)count, 2) : (int)count));
		expect_due_grants(bus);
		if (step % 500 == 0)
			require_sound_bus();
	}
	while (count)
		leave(count - 1);
}

TEST(crowd, that_keeps_turning_over_reuses_its_seats)
{
	struct shmbus *bus = open_bus();
	long long bytes = 0;

	for (int step = 0; step < STEPS; step++) {
		if (count == CROWD)
			leave(0);
		join(bus, false);
		if (step == 2 * CROWD)
			bytes = bus_bytes();
	}
	cr_assert_eq(bus_bytes(), bytes);
	while (count)
		leave(0);
}

static void queue_a_crowd(void *)
{
	struct shmbus *bus = open_bus();

	for (count = 0; count < CROWD;)
		join(bus, count % 3);
	say(0);
	stay();
}

TEST(crowd, that_dies_leaves_the_lock_and_its_seats_to_the_next)
{
	struct shmbus *bus = open_bus();
	long long bytes = 0;

	for (int round = 0; round < 6; round++) {
		struct child *crowd = spawn(queue_a_crowd, NULL);

		hear(crowd);
		join(bus, false);
		kill_child(crowd);
		cr_assert_eq(expect_event(bus, SHMBUS_EVENT_GRANTED).grant.previous,
			     SHMBUS_PREVIOUS_DIED);
		leave(0);
		if (round == 1)
			bytes = bus_bytes();
	}
	cr_assert_eq(bus_bytes(), bytes);
}
