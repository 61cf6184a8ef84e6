/* LockHandle: a lock's handle, or with no flags an election's, which differs only in its calls. */
#include "lock.h"

#include "types.h"
#include "wait.h"

/* How many acquisitions after a refusal go straight to waiting. */
#define SKIPS_AFTER_REFUSAL 64

struct lock {
	struct handle handle;
	int64_t timeout;
	unsigned skips;
	/* It holds or has asked, and owns a reference to itself, or garbage collection would
	 * release a lock that the program believes it has. */
	bool is_engaged;
	/* A close or a fork has ended its hold, so the release has nothing to do. */
	bool was_relieved;
};

static bool is_election(const struct handle *handle)
{
	return !handle->flags;
}

static void set_engaged(struct lock *lock, bool is_engaged)
{
	if (lock->is_engaged == is_engaged)
		return;
	lock->is_engaged = is_engaged;
	if (is_engaged)
		Py_INCREF((PyObject *)lock);
	else
		Py_DECREF((PyObject *)lock);
}

static int open_lock(struct handle *handle, struct shmbus *bus)
{
	if (is_election(handle))
		return shmbus_election_open(bus, handle->name,
					    (struct shmbus_election **)&handle->opened);
	return shmbus_lock_open(bus, handle->name, (struct shmbus_lock **)&handle->opened);
}

static void close_lock(struct handle *handle, void *opened)
{
	struct lock *lock = (struct lock *)handle;

	if (is_election(handle))
		shmbus_election_close(opened);
	else
		shmbus_lock_close(opened);
	lock->was_relieved |= lock->is_engaged;
	set_engaged(lock, false);
}

static void cancel(struct handle *handle)
{
	if (is_election(handle))
		shmbus_election_cancel(handle->opened);
	else
		shmbus_lock_cancel(handle->opened);
}

static const struct handle_kind kind = { .open = open_lock, .close = close_lock, .cancel = cancel };

PyObject *lock_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	const char *name;
	struct lock *lock;
	int64_t timeout;
	unsigned flags;
	PyObject *bus;

	if (!PyArg_ParseTuple(arguments, "O!O&IO&", bus_type, &bus, to_name, &name, &flags,
			      to_timeout, &timeout))
		return NULL;
	lock = handle_new(type, &kind, bus, arguments);
	if (!lock)
		return NULL;
	lock->handle.name = name;
	lock->handle.flags = flags;
	lock->timeout = timeout;
	return handle_start(&lock->handle);
}

static int try_acquire(struct handle *handle, void *grant, int64_t timeout)
{
	if (is_election(handle))
		return shmbus_campaign(handle->opened, timeout, grant);
	return shmbus_lock_acquire(handle->opened, handle->flags, timeout, grant);
}

/*
 * Before a wait, try without giving the GIL up. A refusal costs as much as a handover, since its
 * text comes from /proc, so this is left out while the lock is in demand.
 */
static int try_before_waiting(struct lock *lock, struct shmbus_grant *grant)
{
	int rc;

	if (lock->skips) {
		lock->skips--;
		return -EAGAIN;
	}
	rc = try_acquire(&lock->handle, grant, 0);
	if (rc == -EAGAIN)
		lock->skips = SKIPS_AFTER_REFUSAL;
	return rc;
}

/* End the turn in which it tried to acquire. */
static PyObject *conclude(struct lock *lock, int rc, const struct shmbus_grant *grant)
{
	/* If it was closed meanwhile, leaving releases it. */
	if (rc == 0 && !handle_prepare(&lock->handle))
		rc = RAISED;
	if (rc == 0)
		set_engaged(lock, true);
	return turn_return(&lock->handle, rc < 0 ? raise_error(rc) : from_grant(grant));
}

/* A cancel that does not come from a close is left over from asking an earlier wait to give way. */
PyObject *lock_acquire(PyObject *self, PyObject *arguments)
{
	struct lock *lock = (struct lock *)self;
	int64_t timeout = lock->timeout;
	struct shmbus_grant grant;
	int rc;

	if (!PyArg_ParseTuple(arguments, "|O&", to_timeout, &timeout) ||
	    !turn_begin(&lock->handle, timeout))
		return NULL;
	rc = timeout ? try_before_waiting(lock, &grant) : try_acquire(&lock->handle, &grant, 0);
	if (rc == -ECANCELED || (rc == -EAGAIN && timeout)) {
		do
			rc = wait_in_place(&lock->handle, try_acquire, &grant, timeout);
		while (rc == -ECANCELED);
	}
	return conclude(lock, rc, &grant);
}

static PyObject *acquire_quickly(PyObject *self, PyObject *unused)
{
	struct lock *lock = (struct lock *)self;
	struct shmbus_grant grant;
	int rc;

	if (!turn_begin(&lock->handle, 0))
		return NULL;
	rc = try_before_waiting(lock, &grant);
	return rc == -EAGAIN ? turn_return(&lock->handle, none()) : conclude(lock, rc, &grant);
}

static PyObject *request(PyObject *self, PyObject *arguments)
{
	struct handle *handle = (struct handle *)self;
	PyObject *context;
	int64_t timeout;
	int rc;

	if (!PyArg_ParseTuple(arguments, "O!O&", &PyLong_Type, &context, to_timeout, &timeout) ||
	    !turn_begin(handle, timeout))
		return NULL;
	rc = is_election(handle)
		     ? shmbus_election_request(handle->opened, timeout, PyLong_AsVoidPtr(context))
		     : shmbus_lock_request(handle->opened, handle->flags, timeout,
					   PyLong_AsVoidPtr(context));
	if (rc == 0)
		set_engaged((struct lock *)self, true);
	return turn_return(handle, none_or_error(rc));
}

/* It takes the arguments of __exit__(), and a theft does not hide an exception among them. */
PyObject *lock_release(PyObject *self, PyObject *arguments)
{
	struct lock *lock = (struct lock *)self;
	struct handle *handle = &lock->handle;
	int rc;

	if (handle->is_closed)
		return none();
	if (!turn_begin(handle, SHMBUS_FOREVER))
		return NULL;
	rc = is_election(handle) ? shmbus_resign(handle->opened, NULL, NULL)
				 : shmbus_lock_release(handle->opened);
	set_engaged(lock, false);
	if (rc == -EPERM && lock->was_relieved) {
		lock->was_relieved = false;
		rc = 0;
	}
	if (rc == -ENOLCK && PyTuple_Size(arguments) && PyTuple_GetItem(arguments, 0) != Py_None)
		rc = 0;
	return turn_return(handle, none_or_error(rc));
}

static int try_hold(struct handle *handle, void *unused, int64_t timeout)
{
	int rc = is_election(handle) ? shmbus_election_hold(handle->opened, timeout)
				     : shmbus_lock_hold(handle->opened, timeout);

	return rc == 0 ? -ETIMEDOUT : rc;
}

static PyObject *await_end(PyObject *self, PyObject *seconds)
{
	struct handle *handle = (struct handle *)self;
	int64_t timeout;
	int rc;

	if (!to_timeout(seconds, &timeout))
		return NULL;
	rc = wait_in_slices(handle, try_hold, NULL, timeout, GIVE_WAY);
	if (rc == RAISED)
		return NULL;
	if (rc == -ENOLCK || rc == -EPERM || rc == -ETIMEDOUT || rc == -ECANCELED)
		return turn_return(handle, PyBool_FromLong(rc == -ENOLCK || rc == -EPERM));
	return turn_return(handle, raise_error(rc));
}

static PyObject *announce(PyObject *self, PyObject *value)
{
	struct handle *handle = (struct handle *)self;
	struct payload payload;
	PyObject *result = NULL;

	if (!is_election(handle))
		return raise_text(-EINVAL, "only an election has announcements");
	if (!payload_borrow(value, &payload))
		return NULL;
	if (turn_begin(handle, SHMBUS_FOREVER)) {
		result = none_or_error(shmbus_announce(handle->opened, payload.data, payload.size));
		turn_end(handle);
	}
	payload_release(&payload);
	return result;
}

static PyMethodDef methods[] = {
	{ "acquire", lock_acquire, METH_VARARGS, NULL },
	{ "acquire_quickly", acquire_quickly, METH_NOARGS, NULL },
	{ "request", request, METH_VARARGS, NULL },
	{ "release", lock_release, METH_VARARGS, NULL },
	{ "await_end", await_end, METH_O, NULL },
	{ "announce", announce, METH_O, NULL },
	{ "close", handle_close, METH_NOARGS, NULL },
	{},
};

PyType_Spec lock_handle_spec = HANDLE_SPEC("LockHandle", struct lock, lock_new, methods);
