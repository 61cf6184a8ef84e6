/* Crowds at locks, and each way in which a request can end. */
#include "growth.h"

#include <errno.h>
#include <sched.h>

static struct shmbus_lock *request_for(struct shmbus *bus, const char *name, unsigned flags,
				       int64_t timeout)
{
	struct shmbus_lock *lock;

	must(shmbus_lock_open(bus, name, &lock));
	must(shmbus_lock_request(lock, flags, timeout, NULL));
	return lock;
}

static struct shmbus_lock *request(struct job *job, const char *name, unsigned flags)
{
	return request_for(job->bus, name, flags, SHMBUS_FOREVER);
}

static void queue_up(struct job *job, unsigned flags)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, "queue", flags);
}

static void close_all(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		shmbus_lock_close(job->handles[i]);
}

static struct shmbus_lock *hold(struct shmbus *bus, unsigned flags)
{
	struct shmbus_lock *lock;

	must(shmbus_lock_open(bus, "queue", &lock));
	must(shmbus_lock_acquire(lock, flags, 0, NULL));
	return lock;
}

static void release_in_turn(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++) {
		require(next_event(job, SHMBUS_EVENT_GRANTED, 0).lock == job->handles[i],
			"a lock was granted out of turn");
		shmbus_lock_close(job->handles[i]);
	}
}

static void lock_names(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, name_of(i), SHMBUS_EXCLUSIVE);
	release_in_turn(job);
}

static void waiters(struct job *job)
{
	queue_up(job, SHMBUS_EXCLUSIVE);
	release_in_turn(job);
}

static void shared_waiters(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, "queue", i ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE);
	release_in_turn(job);
}

static void mixed_waiters(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, "queue", i % 5 ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE);
	release_in_turn(job);
}

static void quitters(struct job *job)
{
	queue_up(job, SHMBUS_EXCLUSIVE);
	for (unsigned i = 1; i <= job->count; i++)
		shmbus_lock_close(job->handles[i % job->count]);
}

static void cancels(struct job *job)
{
	struct shmbus_lock *holder = hold(job->bus, SHMBUS_EXCLUSIVE);

	queue_up(job, SHMBUS_EXCLUSIVE);
	for (unsigned i = 0; i < job->count; i++) {
		shmbus_lock_cancel(job->handles[i]);
		shmbus_lock_close(next_event(job, SHMBUS_EVENT_REFUSED, -ECANCELED).lock);
	}
	shmbus_lock_close(holder);
}

/* One in ten, each by itself, while the others wait on. */
static void timeouts(struct job *job)
{
	struct shmbus_lock *holder = hold(job->bus, SHMBUS_EXCLUSIVE);

	queue_up(job, SHMBUS_EXCLUSIVE);
	for (unsigned i = 0; i < job->count / 10; i++) {
		request_for(job->bus, "queue", SHMBUS_EXCLUSIVE, 5000);
		shmbus_lock_close(next_event(job, SHMBUS_EVENT_REFUSED, -ETIMEDOUT).lock);
	}
	close_all(job);
	shmbus_lock_close(holder);
}

static void tries(struct job *job)
{
	struct shmbus_lock *holder = hold(job->bus, SHMBUS_EXCLUSIVE), *lock;

	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_lock_open(job->bus, "queue", &lock));
		require(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, 0, NULL) == -EAGAIN,
			"a lock was granted twice");
		job->handles[i] = lock;
	}
	close_all(job);
	shmbus_lock_close(holder);
}

static void take_no_event(struct job *job)
{
	require(shmbus_next_event(job->bus, &(struct shmbus_event){}, 0) == -EAGAIN,
		"a lock was granted out of turn");
}

/* The latest leaves first, and the writer that waits for them all looks after each. */
static void readers(struct job *job)
{
	struct shmbus_lock *writer;

	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = hold(job->bus, SHMBUS_SHARED);
	writer = request(job, "queue", SHMBUS_EXCLUSIVE);
	for (unsigned i = job->count; i--;) {
		take_no_event(job);
		shmbus_lock_close(job->handles[i]);
	}
	next_event(job, SHMBUS_EVENT_GRANTED, 0);
	shmbus_lock_close(writer);
}

static void theft(struct job *job)
{
	struct shmbus_lock *robbed = hold(job->bus, SHMBUS_EXCLUSIVE), *thief;

	queue_up(job, SHMBUS_SHARED);
	thief = hold(job->bus, SHMBUS_EXCLUSIVE | SHMBUS_STEAL);
	take_no_event(job);
	shmbus_lock_close(thief);
	release_in_turn(job);
	shmbus_lock_close(robbed);
}

/* It joins the queue whenever the count of turns is odd, and adds one. */
static void queue_in_turns(void *turns, unsigned)
{
	struct shmbus *bus = open_scratch_bus();

	for (;; atomic_fetch_add((atomic_uint *)turns, 1)) {
		while (atomic_load((atomic_uint *)turns) % 2 == 0)
			sched_yield();
		request_for(bus, "queue", SHMBUS_EXCLUSIVE, SHMBUS_FOREVER);
	}
}

/* A process that holds the lock, and has a request before each `spacing` of the job's, is killed.
 */
static void outlive(struct job *job, unsigned flags, unsigned spacing)
{
	atomic_uint *turns = shared_new(sizeof(*turns));
	pid_t victim = spawn(1, queue_in_turns, turns);

	for (unsigned i = 0; i < job->count; i++) {
		if (i % spacing == 0)
			meet(turns, atomic_load(turns) + 2);
		job->handles[i] = request(job, "queue", flags);
	}
	dismiss(victim);
	release_in_turn(job);
	shared_free(turns, sizeof(*turns));
}

static void holder_killed(struct job *job)
{
	outlive(job, SHMBUS_SHARED, job->count);
}

static void waiters_killed(struct job *job)
{
	outlive(job, SHMBUS_EXCLUSIVE, 2);
}

const struct benchmark lock_growth_benchmarks[] = {
	{ "growth, 100,000 lock names", GROWTH(lock_names, 100000) },
	{ "growth, 10,000 waiters", GROWTH(waiters, 10000) },
	{ "growth, 10,000 waiters, shared", GROWTH(shared_waiters, 10000) },
	{ "growth, 10,000 waiters, mixed", GROWTH(mixed_waiters, 10000) },
	{ "growth, 10,000 waiters quit", GROWTH(quitters, 10000) },
	{ "growth, 10,000 waiters cancel", GROWTH(cancels, 10000) },
	{ "growth, 10,000, some time out", GROWTH(timeouts, 10000) },
	{ "growth, 10,000, holder robbed", GROWTH(theft, 10000) },
	{ "growth, 10,000, holder killed", GROWTH(holder_killed, 10000) },
	{ "growth, 10,000, waiters killed", GROWTH(waiters_killed, 10000) },
	{ "growth, 10,000 tries", GROWTH(tries, 10000) },
	{ "growth, 10,000 readers", GROWTH(readers, 10000) },
	{},
};
