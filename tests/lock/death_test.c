/* Holders and waiters that are killed or stopped. */
#include "test.h"

#include <sched.h>
#include <sys/wait.h>

SUITE(death);

static struct child *enqueue(struct shmbus *bus, unsigned flags, const char *picture)
{
	struct child *locker = spawn_locker("l", flags);

	await_picture(bus, "l", picture);
	return locker;
}

TEST(death, the_next_in_line_is_granted_and_told)
{
	struct shmbus *bus = open_bus();
	struct child *holder = enqueue(bus, SHMBUS_EXCLUSIVE, "X");
	struct child *first = enqueue(bus, SHMBUS_EXCLUSIVE, "Xx");
	struct child *second = enqueue(bus, SHMBUS_SHARED, "Xxs");
	struct child *third = enqueue(bus, SHMBUS_EXCLUSIVE, "Xxsx");
	uint64_t token = hear_grant(holder).token;
	struct shmbus_grant grant;

	kill_child(first);
	cr_assert_str_eq(lock_picture(bus, "l"), "Xsx");
	kill_child(holder);
	grant = hear_grant(second);
	cr_assert(grant.previous == SHMBUS_PREVIOUS_DIED && grant.token > token);
	tell(second);
	cr_assert_eq(hear_grant(third).previous, SHMBUS_PREVIOUS_RELEASED);
}

TEST(death, the_news_waits_for_a_later_request)
{
	struct shmbus *bus = open_bus();
	struct child *reader = enqueue(bus, SHMBUS_SHARED, "S");
	struct shmbus_lock *lock = open_lock(bus, "l");
	struct shmbus_grant grant;

	acquire(lock, SHMBUS_SHARED);
	kill_child(reader);
	must_succeed(shmbus_lock_release(lock));
	must_succeed(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, 0, &grant));
	cr_assert_eq(grant.previous, SHMBUS_PREVIOUS_DIED);
}

TEST(death, a_dead_writer_lets_the_readers_behind_it_in)
{
	struct shmbus *bus = open_bus();
	struct child *writer, *reader;

	enqueue(bus, SHMBUS_SHARED, "S");
	writer = enqueue(bus, SHMBUS_EXCLUSIVE, "Sx");
	reader = enqueue(bus, SHMBUS_SHARED, "Sxs");
	kill_child(writer);
	hear_grant(reader);
	cr_assert_str_eq(lock_picture(bus, "l"), "SS");
}

static void note_stopped(void *stopped, const struct shmbus_request_info *request)
{
	*(pid_t *)stopped = request->stopped ? request->pid : 0;
}

TEST(death, a_stopped_holder_keeps_its_lock)
{
	struct shmbus *bus = open_bus();
	struct child *holder = enqueue(bus, SHMBUS_EXCLUSIVE, "X");
	pid_t stopped = 0;

	hear_grant(holder);
	stop_child(holder);
	/* Longer than any timer that the library has. */
	must_fail(shmbus_lock_acquire(open_lock(bus, "l"), SHMBUS_SHARED, 2 * SECOND, NULL),
		  ETIMEDOUT, "stopped");
	must_succeed(shmbus_lock_query(bus, note_stopped, &stopped));
	cr_assert_eq(stopped, holder->pid);
	resume_child(holder);
	tell(holder);
	cr_assert_eq(hear(holder), 0);
}

TEST(death, a_stopped_waiter_keeps_its_place)
{
	struct shmbus *bus = open_bus();
	struct child *holder = enqueue(bus, SHMBUS_EXCLUSIVE, "X");
	struct child *stopped = enqueue(bus, SHMBUS_SHARED, "Xs");
	struct child *running = enqueue(bus, SHMBUS_SHARED, "Xss");
	uint64_t token;

	stop_child(stopped);
	kill_child(holder);
	token = hear_grant(running).token;
	resume_child(stopped);
	cr_assert_lt(hear_grant(stopped).token, token);
}

/* Its child lasts until the pipe closes. */
static void hold_for_a_child(void *pipe_ends)
{
	const int *ends = pipe_ends;
	struct shmbus *bus = open_bus();

	must_succeed(shmbus_extend_to_children(bus));
	acquire(open_lock(bus, "l"), SHMBUS_EXCLUSIVE);
	close(ends[1]);
	if (fork() == 0)
		_exit((int)read(ends[0], &(char){}, 1));
	say(0);
	stay();
}

TEST(death, a_hold_extended_to_children_is_orphaned_until_they_end)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *lock = open_lock(bus, "l");
	struct child *holder;
	int ends[2];

	must_succeed(pipe(ends));
	hear(holder = spawn(hold_for_a_child, ends));
	kill_child(holder);
	must_fail(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, 20 * MILLISECOND, NULL), ETIMEDOUT,
		  "dead");
	cr_assert_str_eq(lock_picture(bus, "l"), "O");
	close(ends[1]);
	cr_assert_eq(acquire(lock, SHMBUS_EXCLUSIVE).previous, SHMBUS_PREVIOUS_DIED);
}

/* Says the pid, as the test sees it, of a PID 1 that then says how it got the lock. */
static void lock_in_container(void *)
{
	struct shmbus_channel *channel;
	struct shmbus *bus;
	pid_t init;

	if (unshare(CLONE_NEWPID | CLONE_NEWNET) < 0) {
		say(0);
		return;
	}
	init = fork();
	if (init) {
		say(init);
		say(waitpid(init, NULL, 0));
		stay();
	}
	await_cue();
	bus = open_bus();
	channel = open_channel(bus, "news", 0);
	must_succeed(shmbus_channel_watch(open_channel(bus, "polled", 0), NULL));
	must(shmbus_event_fd(bus) >= 0);
	must(getpid() == 1);
	say(acquire(open_lock(bus, "l"), SHMBUS_EXCLUSIVE).previous);
	say((int64_t)receive(channel).size);
	say((int64_t)poll_event(bus, SHMBUS_EVENT_MESSAGE).message.size);
	stay();
}

static struct child *enqueue_container(struct shmbus *bus, const char *picture, pid_t *init)
{
	struct child *container = spawn(lock_in_container, NULL);

	*init = (pid_t)hear(container);
	if (!*init)
		cr_skip_test("it needs the privilege to make namespaces");
	tell(container);
	await_picture(bus, "l", picture);
	return container;
}

TEST(death, containers_with_equal_pids_do_not_mistake_each_other)
{
	struct shmbus *bus = open_bus();
	pid_t holder_init, waiter_init, heir_init;
	struct child *holder = enqueue_container(bus, "X", &holder_init);
	struct child *waiter = enqueue_container(bus, "Xx", &waiter_init);
	struct child *heir = enqueue_container(bus, "Xxx", &heir_init);

	cr_assert_eq(hear(holder), SHMBUS_PREVIOUS_NONE);
	must_succeed(kill(waiter_init, SIGKILL));
	cr_assert_eq(hear(waiter), waiter_init);
	cr_assert_str_eq(lock_picture(bus, "l"), "Xx");
	post_text(open_channel(bus, "news", SHMBUS_POST_ONLY), "hello");
	cr_assert_eq(hear(holder), 5);
	post_text(open_channel(bus, "polled", SHMBUS_POST_ONLY), "hi");
	cr_assert_eq(hear(holder), 2);
	cr_assert_not(has_spoken(heir));
	must_succeed(kill(holder_init, SIGKILL));
	cr_assert_eq(hear(heir), SHMBUS_PREVIOUS_DIED);
	cr_assert_eq(hear(heir), 5);
	cr_assert_eq(hear(heir), 2);
}
