/* Follower: the changes of a name's leader. */
#include "types.h"
#include "wait.h"

struct follower {
	struct handle handle;
	struct shmbus_leader seen;
};

PyObject *from_leader(const struct shmbus_leader *leader)
{
	if (!leader->token)
		return none();
	return make_value("Leader",
			  Py_BuildValue("NKKi",
					from_payload(leader->value, leader->size, SHMBUS_PLAIN),
					(unsigned long long)leader->token,
					(unsigned long long)leader->client, leader->pid));
}

static int open_follower(struct handle *handle, struct shmbus *bus)
{
	return shmbus_election_open(bus, handle->name, (struct shmbus_election **)&handle->opened);
}

static void close_follower(struct handle *handle, void *opened)
{
	shmbus_election_close(opened);
}

/* shmbus_leader_watch() has no cancel, so a close takes effect at the end of its slice. */
static const struct handle_kind kind = { .open = open_follower, .close = close_follower };

static PyObject *new_follower(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	return handle_new_named(type, &kind, arguments);
}

static int try_receive(struct handle *handle, void *seen, int64_t timeout)
{
	return shmbus_leader_watch(handle->bus->opened, handle->name, seen, timeout);
}

static PyObject *receive(PyObject *self, PyObject *seconds)
{
	struct follower *follower = (struct follower *)self;
	int64_t timeout;
	int rc;

	if (!to_timeout(seconds, &timeout))
		return NULL;
	rc = wait_in_slices(&follower->handle, try_receive, &follower->seen, timeout, GIVE_WAY);
	if (rc == RAISED)
		return NULL;
	return turn_return(&follower->handle,
			   rc < 0 ? raise_error(rc) : from_leader(&follower->seen));
}

static PyObject *watch(PyObject *self, PyObject *context)
{
	struct handle *handle = (struct handle *)self;

	if (!handle_prepare(handle))
		return NULL;
	return none_or_error(shmbus_election_watch(handle->opened, PyLong_AsVoidPtr(context)));
}

static PyMethodDef methods[] = {
	{ "receive", receive, METH_O, NULL },
	{ "watch", watch, METH_O, NULL },
	{ "close", handle_close, METH_NOARGS, NULL },
	{},
};

PyType_Spec follower_spec = HANDLE_SPEC("Follower", struct follower, new_follower, methods);
