#include "callback.h"

#include "handle.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/*
 * glibc's destructors for C++ thread_local. Those of pthread keys would run too late, when Python
 * may have lost its own key.
 */
int at_thread_exit(void (*run)(void *), void *argument,
		   void *address_in_module) __asm__("__cxa_thread_atexit_impl");

static atomic_bool have_ended;
/* The threads that have found have_ended false and do not have the GIL yet. */
static atomic_uint entering;
static pthread_once_t fork_watch = PTHREAD_ONCE_INIT;
static thread_local bool is_adopted;

static bool take_gil(void)
{
	bool may_enter;

	entering++;
	may_enter = !have_ended;
	if (may_enter)
		PyGILState_Ensure();
	entering--;
	return may_enter;
}

static void disown_thread(void *unused)
{
	if (!take_gil())
		return;
	PyGILState_Release(PyGILState_LOCKED);
	callback_leave();
}

static void forget_threads(void)
{
	entering = 0;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_threads);
}

bool callback_enter(const sigset_t *signals)
{
	pthread_once(&fork_watch, watch_forks);
	if (!take_gil())
		return false;
	if (!is_adopted) {
		is_adopted = true;
		/* Once more, so that the thread's state and threading.local values last. */
		PyGILState_Ensure();
		at_thread_exit(disown_thread, NULL, &entering);
		pthread_sigmask(SIG_SETMASK, signals, NULL);
	}
	return true;
}

void callback_leave(void)
{
	PyGILState_Release(PyGILState_UNLOCKED);
}

PyObject *callback_end_all(PyObject *module, PyObject *unused)
{
	PyThreadState *thread = PyEval_SaveThread();

	have_ended = true;
	while (entering)
		usleep(1000);
	PyEval_RestoreThread(thread);
	return none();
}

bool callbacks_have_ended(void)
{
	return have_ended;
}
