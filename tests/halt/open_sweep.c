/* An open is halted. The next one succeeds unaided, and both end up on one bus. */
#include "sweep.h"

SWEEP_SUITE(halted_open);

static void make_bus_full_of_the_dead(void *)
{
	for (int i = 0; i < 3; i++)
		open_bus();
}

static void set_up_cold(void)
{
	must(await_exit(spawn(make_bus_full_of_the_dead, NULL)) == 0);
}

static void set_up_watched(void)
{
	struct shmbus *bus = open_bus();

	must(shmbus_peer_watch(bus, NULL) == 0 && shmbus_event_fd(bus) >= 0);
}

static void victim(void *)
{
	struct shmbus *bus;

	trace_begin();
	must_succeed(shmbus_open(NULL, NULL, &bus));
	trace_end();
	await_cue();
	say(try_acquire(open_lock(bus, "l"), SHMBUS_EXCLUSIVE));
	say((int64_t)shmbus_client_id(bus));
	stay();
}

static void judge(enum fate)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *lock = open_lock(bus, "l");
	struct child *child;
	uint64_t id;

	must_succeed(try_acquire(lock, SHMBUS_EXCLUSIVE));
	child = sweep_resume();
	if (!child)
		return;
	tell(child);
	must(hear(child) == -EAGAIN);
	id = (uint64_t)hear(child);
	must(id != shmbus_client_id(bus));
	must_succeed(shmbus_send(bus, id, "alive", 5, 0));
	must_succeed(shmbus_lock_hold(lock, 0));
	cr_assert_str_eq(lock_picture(bus, "l"), "X");
}

Test(halted_open, create)
{
	sweep(&(struct scenario){ .victim = victim, .judge = judge });
}

Test(halted_open, open_unused)
{
	sweep(&(struct scenario){ .set_up = set_up_cold, .victim = victim, .judge = judge });
}

Test(halted_open, open_in_use)
{
	sweep(&(struct scenario){ .set_up = set_up_watched, .victim = victim, .judge = judge });
}
