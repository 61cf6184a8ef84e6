#include "turn.h"

#include "callback.h"
#include "deadline.h"

#include <pthread.h>
#include <semaphore.h>

struct turn {
	TAILQ_ENTRY(turn) link;
	unsigned long thread;
	bool is_resuming;
	sem_t called;
};

static unsigned long this_thread(void)
{
	return (unsigned long)pthread_self();
}

/* False only for want of memory. */
static bool queue(struct handle *handle, bool is_resuming, int64_t end)
{
	/* Not on the stack, since Python ends a daemon thread wherever it asks for the GIL. */
	struct turn *turn = malloc(sizeof(*turn));
	struct timespec until = { end / SECOND, end % SECOND };
	PyThreadState *thread;

	if (!turn)
		return PyErr_NoMemory();
	*turn = (struct turn){ .thread = this_thread(), .is_resuming = is_resuming };
	sem_init(&turn->called, 0, 0);
	TAILQ_INSERT_TAIL(&handle->turns, turn, link);
	if (!is_resuming && handle->gives_way && handle->kind->cancel)
		handle->kind->cancel(handle);
	thread = PyEval_SaveThread();
	sem_clockwait(&turn->called, CLOCK_MONOTONIC, &until);
	PyEval_RestoreThread(thread);
	if (handle->user != turn->thread)
		TAILQ_REMOVE(&handle->turns, turn, link);
	free(turn);
	return true;
}

/* It leaves the queue to run signal handlers, which may want a turn too. */
static bool await_turn(struct handle *handle, bool is_resuming, int64_t timeout)
{
	int64_t deadline;

	if (handle->user == this_thread())
		return raise_text(
			-EDEADLK,
			"a signal handler or finalizer used an object that it interrupted");
	/* The user may be a daemon thread that Python has ended. */
	if (callbacks_have_ended() && timeout > SECOND)
		timeout = SECOND;
	/* One that does not wait, or gives way, is gone in a moment. */
	deadline = deadline_after(timeout > 2 * SLICE ? timeout : 2 * SLICE);
	while (handle->user) {
		int64_t slice = deadline_slice(deadline);

		if (!slice)
			return raise_text(-ETIMEDOUT,
					  "another thread is still waiting on this object");
		if (!queue(handle, is_resuming, deadline_after(slice)))
			return false;
		if (handle->user == this_thread())
			return handle_prepare(handle) || turn_return(handle, NULL);
		if (PyErr_CheckSignals() < 0 || !handle_prepare(handle))
			return false;
	}
	return true;
}

static bool take_turn(struct handle *handle, bool is_resuming, int64_t timeout)
{
	if (!handle_prepare(handle) || (handle->user && !await_turn(handle, is_resuming, timeout)))
		return false;
	handle->user = this_thread();
	return true;
}

bool turn_begin(struct handle *handle, int64_t timeout)
{
	return take_turn(handle, false, timeout);
}

bool turn_resume(struct handle *handle, int64_t timeout)
{
	return take_turn(handle, true, timeout);
}

void turn_end(struct handle *handle)
{
	struct turn *next = TAILQ_FIRST(&handle->turns);

	handle->gives_way = false;
	handle->user = next ? next->thread : 0;
	if (next) {
		TAILQ_REMOVE(&handle->turns, next, link);
		sem_post(&next->called);
	}
	handle_finish_closing(handle);
}

bool turn_is_wanted(const struct handle *handle)
{
	const struct turn *turn = TAILQ_FIRST(&handle->turns);

	while (turn && turn->is_resuming)
		turn = TAILQ_NEXT(turn, link);
	return turn;
}
