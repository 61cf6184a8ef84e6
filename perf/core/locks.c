#include "locks.h"

#include "benchmark.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNCONTENDED_SECONDS 0.2
#define CONTENDED_NS 300000000
#define HANDOVERS 200
/* Long enough for the waiter to have stopped spinning and gone to sleep. */
#define FALL_ASLEEP_US 2000

struct turn {
	const struct locker *locker;
	void *handle;
};

static void lock_and_unlock(void *context)
{
	const struct turn *turn = context;

	turn->locker->lock(turn->handle);
	turn->locker->unlock(turn->handle);
}

double measure_uncontended(const struct locker *locker)
{
	pid_t server = locker->start_server ? locker->start_server() : 0;
	struct turn turn = { locker, locker->open() };
	double ns = time_steps(lock_and_unlock, &turn, UNCONTENDED_SECONDS);

	locker->close(turn.handle);
	if (server)
		dismiss(server);
	return ns;
}

struct contest {
	const struct locker *locker;
	unsigned processes;
	atomic_uint opened;
	/* Guarded by the lock. */
	alignas(64) unsigned holder;
	uint64_t changes;
	uint64_t acquisitions;
};

static void compete(void *context, unsigned number)
{
	struct contest *contest = context;
	const struct locker *locker = contest->locker;
	void *handle = locker->open();

	meet(&contest->opened, contest->processes);
	for (int64_t end = now_ns() + CONTENDED_NS; now_ns() < end;) {
		locker->lock(handle);
		contest->changes += contest->holder != number;
		contest->holder = number;
		contest->acquisitions++;
		locker->unlock(handle);
	}
	locker->close(handle);
}

struct contention measure_contended(const struct locker *locker, unsigned processes)
{
	struct contest *contest = shared_new(sizeof(*contest));
	struct contention interval;

	*contest = (struct contest){ .locker = locker, .processes = processes };
	run_processes(processes, compete, contest);
	interval = (struct contention){ CONTENDED_NS / (double)contest->acquisitions,
					CONTENDED_NS / (double)contest->changes };
	shared_free(contest, sizeof(*contest));
	return interval;
}

struct handover {
	const struct locker *locker;
	bool by_kill;
	atomic_uint held;
	atomic_uint queued;
	_Atomic int64_t began;
	_Atomic int64_t ended;
};

static void hold(void *context, unsigned)
{
	struct handover *handover = context;
	void *handle = handover->locker->open();

	handover->locker->lock(handle);
	meet(&handover->held, 2);
	meet(&handover->queued, 2);
	usleep(FALL_ASLEEP_US);
	handover->began = now_ns();
	if (handover->by_kill)
		raise(SIGKILL);
	handover->locker->unlock(handle);
	while (!handover->ended)
		sched_yield();
	handover->locker->close(handle);
}

static void succeed(void *context, unsigned)
{
	struct handover *handover = context;
	void *handle = handover->locker->open();

	meet(&handover->held, 2);
	meet(&handover->queued, 2);
	handover->locker->lock(handle);
	handover->ended = now_ns();
	handover->locker->unlock(handle);
	handover->locker->close(handle);
}

double measure_handover(const struct locker *locker, bool by_kill)
{
	struct handover *handover = shared_new(sizeof(*handover));
	double samples[HANDOVERS];

	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		pid_t holder;

		*handover = (struct handover){ .locker = locker, .by_kill = by_kill };
		holder = spawn(0, hold, handover);
		await_success(spawn(1, succeed, handover));
		waitpid(holder, NULL, 0);
		require(handover->began && handover->ended > handover->began,
			"two processes held the lock");
		samples[i] = (double)(handover->ended - handover->began);
	}
	shared_free(handover, sizeof(*handover));
	return percentile(samples, COUNT_OF(samples), 50);
}
