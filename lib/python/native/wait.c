#include "wait.h"

#include "deadline.h"

#include <unistd.h>

/* Only the main thread runs signal handlers, but after a fork that can be another. */
static thread_local PyThreadState *main_thread;
static thread_local unsigned main_depth;

static bool is_unfinished(int rc)
{
	return rc == -EAGAIN || rc == -ETIMEDOUT || rc == -ECANCELED;
}

int wait_in_slices(struct handle *handle, attempt_fn *attempt, void *arguments, int64_t timeout,
		   enum manner manner)
{
	int64_t deadline;
	int rc;

	if (!turn_begin(handle, timeout))
		return RAISED;
	/* With the GIL, which can take milliseconds to get back from a busy thread. */
	rc = attempt(handle, arguments, 0);
	if (!is_unfinished(rc) || !timeout)
		return rc;
	for (deadline = deadline_after(timeout);;) {
		int64_t slice =
			manner == GIVE_WAY && turn_is_wanted(handle) ? 0 : deadline_slice(deadline);
		PyThreadState *thread;

		handle->gives_way = manner == GIVE_WAY;
		thread = PyEval_SaveThread();
		rc = attempt(handle, arguments, slice);
		PyEval_RestoreThread(thread);
		if (!is_unfinished(rc) || (rc != -ECANCELED && !deadline_slice(deadline)))
			return rc;
		/* Between turns, so that a signal handler may use the handle. */
		turn_end(handle);
		if (PyErr_CheckSignals() < 0 || !turn_resume(handle, deadline - monotonic_now()))
			return RAISED;
	}
}

PyObject *wait_for_room(struct handle *handle, attempt_fn *attempt, void *arguments,
			int64_t timeout)
{
	int rc = wait_in_slices(handle, attempt, arguments, timeout, KEEP_TURN);

	return rc == RAISED ? NULL : turn_return(handle, none_or_error(rc));
}

static int run_signal_handlers(void)
{
	int rc;

	PyEval_RestoreThread(main_thread);
	rc = PyErr_CheckSignals();
	PyEval_SaveThread();
	return rc;
}

static bool is_main_thread(void)
{
	/* The answer changes only with a fork, and costs two system calls. */
	static thread_local unsigned asked_after;
	static thread_local bool is_main;

	if (asked_after != forks + 1) {
		asked_after = forks + 1;
		is_main = gettid() == getpid();
	}
	return is_main;
}

int wait_in_place(struct handle *handle, attempt_fn *attempt, void *arguments, int64_t timeout)
{
	/* Python can end any other thread as it takes the GIL, which must not happen in a call. */
	bool checks = is_main_thread();
	PyThreadState *thread = PyEval_SaveThread();
	int rc;

	/* A signal handler may wait too, so these nest. */
	if (checks && !main_depth++) {
		main_thread = thread;
		shmbus_check_while_waiting(run_signal_handlers);
	}
	rc = attempt(handle, arguments, timeout);
	if (checks && !--main_depth)
		shmbus_check_while_waiting(NULL);
	PyEval_RestoreThread(thread);
	if (PyErr_Occurred() || (rc == -ECANCELED && !handle_prepare(handle)))
		return RAISED;
	return rc;
}
