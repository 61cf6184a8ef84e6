/* Every kind of wait ends by its deadline, a cancel or a close, and costs nothing meanwhile. */
#include "test.h"

#include <linux/seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

SUITE(waiting);

enum kind { RECEIVE, POST, ACQUIRE, EVENT, WATCH, KINDS };

/* A call that cannot complete, and the thread that makes it. */
struct waiter {
	enum kind kind;
	struct shmbus *bus;
	struct shmbus_channel *channel;
	struct shmbus_lock *lock;
	int thread;
	int result;
};

static void block_everything(void)
{
	struct shmbus *bus = open_bus();

	open_channel(bus, "full", 0);
	fill_channel(open_channel(bus, "full", SHMBUS_POST_ONLY), 8);
	acquire(open_lock(bus, "held"), SHMBUS_EXCLUSIVE);
}

static struct waiter prepare(struct shmbus *bus, enum kind kind)
{
	return (struct waiter){ .kind = kind,
				.bus = bus,
				.channel = kind == POST
						   ? open_channel(bus, "full", SHMBUS_POST_ONLY)
						   : open_channel(bus, "quiet", 0),
				.lock = open_lock(bus, "held") };
}

static int wait_for(struct waiter *waiter, int64_t timeout)
{
	struct shmbus_leader leader = {};
	struct shmbus_message message;
	struct shmbus_event event;

	switch (waiter->kind) {
	case RECEIVE:
		return shmbus_receive(waiter->channel, &message, timeout);
	case POST:
		return shmbus_post(waiter->channel, "x", 1, timeout);
	case ACQUIRE:
		return shmbus_lock_acquire(waiter->lock, SHMBUS_EXCLUSIVE, timeout, NULL);
	case EVENT:
		return shmbus_next_event(waiter->bus, &event, timeout);
	default:
		return shmbus_leader_watch(waiter->bus, "nobody", &leader, timeout);
	}
}

static void *wait_for_ever(void *argument)
{
	struct waiter *waiter = argument;

	g_atomic_int_set(&waiter->thread, gettid());
	waiter->result = wait_for(waiter, SHMBUS_FOREVER);
	return NULL;
}

static GThread *start_waiting(struct waiter *waiter)
{
	GThread *thread;

	/* So that the first sleep of the thread is the wait itself. */
	must(wait_for(waiter, 0) == -EAGAIN);
	thread = g_thread_new(NULL, wait_for_ever, waiter);
	EVENTUALLY(g_atomic_int_get(&waiter->thread));
	await_futex_sleep(waiter->thread);
	return thread;
}

static void cancel(struct waiter *waiter)
{
	if (waiter->kind == ACQUIRE)
		shmbus_lock_cancel(waiter->lock);
	else if (waiter->kind == EVENT)
		shmbus_event_cancel(waiter->bus);
	else
		shmbus_channel_cancel(waiter->channel);
}

static void expect_timeouts(void)
{
	for (enum kind kind = 0; kind < KINDS; kind++) {
		struct waiter waiter = prepare(open_bus(), kind);
		int64_t began = now();

		must(wait_for(&waiter, 30 * MILLISECOND) == -ETIMEDOUT);
		must(now() - began >= 30 * MILLISECOND);
		must(wait_for(&waiter, 0) == -EAGAIN);
		must(wait_for(&waiter, 1) == -ETIMEDOUT);
		must_fail(wait_for(&waiter, -1), EINVAL, "SHMBUS_FOREVER");
	}
}

static void expect_cancels(void)
{
	for (enum kind kind = 0; kind < WATCH; kind++) {
		struct waiter waiter = prepare(open_bus(), kind);
		GThread *thread = start_waiting(&waiter);

		cancel(&waiter);
		g_thread_join(thread);
		must(waiter.result == -ECANCELED);
		cancel(&waiter);
		must(wait_for(&waiter, SHMBUS_FOREVER) == -ECANCELED);
		must(wait_for(&waiter, MILLISECOND) == -ETIMEDOUT);
	}
}

TEST(waiting, ends_at_its_deadline)
{
	block_everything();
	expect_timeouts();
	cr_assert_str_eq(lock_picture(open_bus(), "held"), "X");
}

TEST(waiting, a_cancel_ends_the_current_wait_or_else_the_next)
{
	block_everything();
	expect_cancels();
	cr_assert_str_eq(lock_picture(open_bus(), "held"), "X");
}

TEST(waiting, ends_when_another_thread_closes_the_bus)
{
	struct shmbus *bus = disown(open_bus());
	struct waiter waiters[KINDS];
	GThread *threads[KINDS];

	block_everything();
	for (enum kind kind = 0; kind < KINDS; kind++) {
		waiters[kind] = prepare(bus, kind);
		threads[kind] = start_waiting(&waiters[kind]);
	}
	shmbus_close(bus);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		g_thread_join(threads[kind]);
		cr_assert_eq(waiters[kind].result, -ESHUTDOWN);
	}
	cr_assert_str_eq(lock_picture(open_bus(), "held"), "X");
}

static volatile sig_atomic_t ticks;

static void tick(int)
{
	ticks++;
}

static void wait_under_a_timer(void *)
{
	struct sigaction before[NSIG] = {}, after;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = tick }, NULL);
	for (int number = 1; number < NSIG; number++)
		sigaction(number, NULL, &before[number]);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
	block_everything();
	expect_timeouts();
	must_succeed(post_pattern(open_channel(open_bus(), "large", 0), 16 * MIB, 0, 0));
	for (int number = 1; number < NSIG; number++)
		must(sigaction(number, NULL, &after) < 0 ||
		     after.sa_handler == before[number].sa_handler);
	say(ticks);
}

TEST(waiting, is_not_disturbed_by_signals_and_installs_no_handler)
{
	cr_assert_gt(hear(spawn(wait_under_a_timer, NULL)), 10);
}

static long sleeps_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

static void work_without_futex_waitv(void *error)
{
	struct waiter waiter;
	clock_t began;

	forbid_system_call(SYS_futex_waitv, SECCOMP_RET_ERRNO | *(int *)error);
	expect_timeouts();
	expect_cancels();
	waiter = prepare(open_bus(), ACQUIRE);
	began = clock();
	must(wait_for(&waiter, 300 * MILLISECOND) == -ETIMEDOUT);
	must(clock() - began < CLOCKS_PER_SEC / 10);
	say(0);
	say(acquire(open_lock(waiter.bus, "mortal"), SHMBUS_EXCLUSIVE).previous);
}

TEST(waiting, works_without_futex_waitv)
{
	const int errors[] = { ENOSYS, EPERM };

	block_everything();
	for (size_t i = 0; i < G_N_ELEMENTS(errors); i++) {
		struct child *holder = spawn_locker("mortal", SHMBUS_EXCLUSIVE), *waiter;

		hear_grant(holder);
		hear(waiter = spawn(work_without_futex_waitv, (void *)&errors[i]));
		await_picture(open_bus(), "mortal", "Xx");
		kill_child(holder);
		cr_assert_eq(hear(waiter), SHMBUS_PREVIOUS_DIED);
		cr_assert_eq(await_exit(waiter), 0);
	}
}

static void count_idle_sleeps(void *kind)
{
	struct waiter waiter = prepare(open_bus(), *(enum kind *)kind);
	long before;

	say(0);
	await_cue();
	before = sleeps_so_far();
	must(wait_for(&waiter, 2 * SECOND) == -ETIMEDOUT);
	say(sleeps_so_far() - before);
}

TEST(waiting, an_idle_client_wakes_about_once_a_second)
{
	struct child *idlers[50];

	block_everything();
	for (size_t i = 0; i < G_N_ELEMENTS(idlers); i++)
		hear(idlers[i] = spawn(count_idle_sleeps,
				       &(enum kind){ i % KINDS == POST ? RECEIVE : i % KINDS }));
	for (size_t i = 0; i < G_N_ELEMENTS(idlers); i++)
		tell(idlers[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(idlers); i++)
		cr_assert_leq(hear(idlers[i]), 8);
}
