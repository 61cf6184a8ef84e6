/* A client's process forks, execs, and runs threads. */
#include "test.h"

#include <pthread.h>
#include <spawn.h>

SUITE(process);

struct inherited {
	struct shmbus *bus;
	struct shmbus_channel *channel;
	struct shmbus_lock *lock;
};

static void misuse_then_close(void *argument)
{
	struct inherited *parents = argument;
	struct shmbus_message message;
	struct shmbus_lock *lock;

	must_fail(shmbus_lock_release(parents->lock), ECHILD, "fork");
	must_fail(shmbus_post(parents->channel, "x", 1, 0), ECHILD, "fork");
	must_fail(shmbus_receive(parents->channel, &message, 0), ECHILD, "fork");
	must_fail(shmbus_lock_open(parents->bus, "two", &lock), ECHILD, "fork");
	close_all();
	post_text(open_channel(open_bus(), "news", SHMBUS_POST_ONLY), "from its own bus");
}

TEST(process, a_forked_child_cannot_disturb_its_parent)
{
	struct shmbus *bus = open_bus();
	struct inherited handles = { bus, open_channel(bus, "news", 0), open_lock(bus, "one") };

	acquire(handles.lock, SHMBUS_EXCLUSIVE);
	cr_assert_eq(await_exit(spawn(misuse_then_close, &handles)), 0);
	cr_assert_str_eq(lock_picture(bus, "one"), "X");
	expect_text(handles.channel, "from its own bus");
	must_succeed(shmbus_lock_release(handles.lock));
}

/* Both of its children last until the pipe closes. */
static void hold_and_breed(void *pipe_ends)
{
	const int *ends = pipe_ends;
	pid_t pid;

	acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE);
	must(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO && close(ends[1]) == 0);
	must_succeed(posix_spawnp(&pid, "cat", NULL, NULL, (char *[]){ "cat", NULL }, environ));
	if (fork() == 0)
		_exit((int)read(STDIN_FILENO, &pid, 1));
	say(0);
	stay();
}

TEST(process, a_dead_holders_children_do_not_keep_its_lock)
{
	struct child *holder;
	int ends[2];

	must_succeed(pipe(ends));
	hear(holder = spawn(hold_and_breed, ends));
	kill_child(holder);
	cr_assert_eq(acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE).previous,
		     SHMBUS_PREVIOUS_DIED);
	close(ends[1]);
}

static void lead_and_breed(void *pipe_ends)
{
	struct shmbus_election *election = open_election(open_bus(), "service");

	must_succeed(shmbus_campaign(election, 0, NULL));
	must_succeed(shmbus_announce(election, "first", 5));
	hold_and_breed(pipe_ends);
}

TEST(process, a_dead_leaders_children_do_not_delay_the_handover)
{
	struct shmbus_leader leader;
	struct shmbus_grant grant;
	struct child *first;
	struct shmbus *bus;
	int ends[2];

	must_succeed(pipe(ends));
	hear(first = spawn(lead_and_breed, ends));
	bus = open_bus();
	must_succeed(shmbus_leader_get(bus, "service", &leader));
	kill_child(first);
	must_succeed(shmbus_campaign(open_election(bus, "service"), PATIENCE, &grant));
	cr_assert(grant.previous == SHMBUS_PREVIOUS_DIED && grant.token > leader.token);
	close(ends[1]);
}

static void *become_sleep(void *unused)
{
	execlp("sleep", "sleep", "100", NULL);
	return unused;
}

static void hold_then_exec(void *on_another_thread)
{
	pthread_t thread;

	acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE);
	say(0);
	await_cue();
	if (on_another_thread)
		pthread_create(&thread, NULL, become_sleep, NULL);
	else
		become_sleep(NULL);
	stay();
}

TEST(process, an_exec_on_any_thread_releases_the_locks)
{
	struct shmbus_lock *lock = open_lock(open_bus(), "one");

	for (int on_another_thread = 0; on_another_thread < 2; on_another_thread++) {
		struct child *holder = spawn(hold_then_exec, on_another_thread ? lock : NULL);

		hear(holder);
		tell(holder);
		cr_assert_eq(acquire(lock, SHMBUS_EXCLUSIVE).previous, SHMBUS_PREVIOUS_DIED);
		must_succeed(shmbus_lock_release(lock));
		kill_child(holder);
	}
}

static void *open_and_acquire(void *)
{
	struct shmbus_lock *lock = open_lock(open_bus(), "one");

	acquire(lock, SHMBUS_EXCLUSIVE);
	return lock;
}

TEST(process, a_hold_outlives_the_thread_that_took_it)
{
	struct shmbus_lock *lock = g_thread_join(g_thread_new(NULL, open_and_acquire, NULL));
	struct shmbus_lock *rival = open_lock(open_bus(), "one");

	must_fail(try_acquire(rival, SHMBUS_EXCLUSIVE), EAGAIN, "held");
	must_succeed(shmbus_lock_release(lock));
	cr_assert_eq(acquire(rival, SHMBUS_EXCLUSIVE).previous, SHMBUS_PREVIOUS_RELEASED);
}

TEST(process, two_buses_in_one_process_are_independent)
{
	struct shmbus *first = disown(open_bus()), *second = open_bus();
	struct shmbus_lock *lock = open_lock(first, "one"), *rival = open_lock(second, "one");

	acquire(lock, SHMBUS_EXCLUSIVE);
	acquire(open_lock(second, "two"), SHMBUS_EXCLUSIVE);
	must_fail(try_acquire(rival, SHMBUS_EXCLUSIVE), EAGAIN, "held");
	shmbus_close(first);
	must_fail(shmbus_lock_release(lock), ESHUTDOWN, "closed");
	cr_assert_eq(acquire(rival, SHMBUS_EXCLUSIVE).previous, SHMBUS_PREVIOUS_RELEASED);
	cr_assert_str_eq(lock_picture(second, "two"), "X");
}

TEST(process, a_received_message_outlives_the_close_of_its_bus)
{
	struct shmbus *bus = disown(open_bus());
	struct shmbus_channel *listener = open_channel(bus, "news", 0);
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	struct shmbus_message message;

	must_succeed(post_pattern(sender, MIB, 1, 0));
	message = receive(listener);
	shmbus_close(bus);
	for (int i = 0; i < 100; i++)
		must_succeed(post_pattern(sender, MIB, 2, 0));
	cr_assert(has_pattern(message.data, MIB, 1));
}
