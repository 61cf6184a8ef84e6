/*
 * Lock: a LockHandle for each thread that uses it. It is in C so that no Python frame lies between
 * a grant and its `with` block, where KeyboardInterrupt would strand the hold.
 */
#include "lock.h"
#include "types.h"

#include <pthread.h>

struct thread_lock {
	PyObject ob_base;
	PyObject *arguments;
	/* Most locks are made for one `with`, so the maker's handle needs no table. */
	pthread_t maker;
	PyObject *makers_handle;
	/* By thread, or NULL. Threads' ids are reused, so it does not keep growing. */
	PyObject *other_handles;
};

static PyObject *new_thread_lock(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	struct thread_lock *lock = (struct thread_lock *)PyType_GenericAlloc(type, 0);

	if (!lock)
		return NULL;
	lock->arguments = Py_NewRef(arguments);
	lock->maker = pthread_self();
	lock->makers_handle = lock_new(lock_handle_type, arguments, NULL);
	if (!lock->makers_handle)
		Py_CLEAR(lock);
	return (PyObject *)lock;
}

static void dealloc(PyObject *self)
{
	struct thread_lock *lock = (struct thread_lock *)self;

	Py_XDECREF(lock->makers_handle);
	Py_XDECREF(lock->other_handles);
	Py_DECREF(lock->arguments);
	free_instance(self);
}

static PyObject *find_or_open(struct thread_lock *lock, PyObject *thread)
{
	PyObject *handle = PyDict_GetItem(lock->other_handles, thread), *opened;

	if (handle)
		return handle;
	opened = lock_new(lock_handle_type, lock->arguments, NULL);
	if (opened && PyDict_SetItem(lock->other_handles, thread, opened) == 0)
		handle = opened;
	Py_XDECREF(opened);
	return handle;
}

/* A borrowed reference. */
static PyObject *own_handle(PyObject *self)
{
	struct thread_lock *lock = (struct thread_lock *)self;
	PyObject *thread, *handle;

	if (pthread_equal(lock->maker, pthread_self()))
		return lock->makers_handle;
	if (!lock->other_handles) {
		/* Making it can run finalizers, and so other threads. */
		PyObject *table = PyDict_New();

		if (lock->other_handles)
			Py_XDECREF(table);
		else
			lock->other_handles = table;
	}
	thread = PyErr_Occurred() ? NULL : PyLong_FromUnsignedLong(pthread_self());
	handle = thread ? find_or_open(lock, thread) : NULL;
	Py_XDECREF(thread);
	return handle;
}

static PyObject *acquire(PyObject *self, PyObject *arguments)
{
	PyObject *handle = own_handle(self);

	return handle ? lock_acquire(handle, arguments) : NULL;
}

static PyObject *release(PyObject *self, PyObject *arguments)
{
	PyObject *handle = own_handle(self);

	return handle ? lock_release(handle, arguments) : NULL;
}

static PyMethodDef methods[] = {
	{ "acquire", acquire, METH_VARARGS,
	  "Wait for the lock, and return the Grant. Raises Timeout, which names the holder." },
	{ "release", release, METH_VARARGS,
	  "Raises Stolen if another client took the lock meanwhile." },
	{ "__enter__", acquire, METH_VARARGS, NULL },
	{ "__exit__", release, METH_VARARGS, NULL },
	{},
};

PyType_Spec thread_lock_spec = TYPE_SPEC(
	"Lock", struct thread_lock, { Py_tp_new, new_thread_lock }, { Py_tp_dealloc, dealloc },
	{ Py_tp_methods, methods },
	{ Py_tp_doc, "Excludes threads as well as processes. A hold belongs to its thread." });
