/* Bus. None of its calls waits, so they keep the GIL and need no turn. */
#include "handle.h"
#include "types.h"

struct bus {
	struct handle handle;
	struct shmbus_options options;
};

static int open_bus(struct handle *handle, struct shmbus *none)
{
	return shmbus_open(handle->name, &((struct bus *)handle)->options,
			   (struct shmbus **)&handle->opened);
}

static void close_bus(struct handle *handle, void *opened)
{
	shmbus_close(opened);
}

static const struct handle_kind kind = { .open = open_bus, .close = close_bus };

static PyObject *new_bus(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	struct shmbus_options options = { .size = sizeof(options) };
	const char *name;
	struct bus *bus;

	if (!PyArg_ParseTuple(arguments, "O&O&IIIO&", to_optional_name, &name, to_optional_name,
			      &options.label, &options.flags, &options.mode, &options.group,
			      to_uint64, &options.max_size))
		return NULL;
	bus = handle_new(type, &kind, NULL, arguments);
	if (!bus)
		return NULL;
	bus->handle.name = name;
	bus->options = options;
	return handle_start(&bus->handle);
}

static PyObject *client_id(PyObject *self, PyObject *unused)
{
	struct handle *bus = (struct handle *)self;

	return handle_prepare(bus) ? PyLong_FromUnsignedLongLong(shmbus_client_id(bus->opened))
				   : NULL;
}

static PyObject *event_fd(PyObject *self, PyObject *unused)
{
	struct handle *bus = (struct handle *)self;
	int fd = handle_prepare(bus) ? shmbus_event_fd(bus->opened) : RAISED;

	return fd < 0 ? raise_error(fd) : PyLong_FromLong(fd);
}

static PyObject *leader(PyObject *self, PyObject *argument)
{
	struct handle *bus = (struct handle *)self;
	struct shmbus_leader found;
	const char *name;
	int rc;

	if (!to_name(argument, &name) || !handle_prepare(bus))
		return NULL;
	rc = shmbus_leader_get(bus->opened, name, &found);
	return rc == 0 || rc == -ESRCH ? from_leader(&found) : raise_error(rc);
}

static PyObject *verify(PyObject *self, PyObject *arguments)
{
	struct handle *bus = (struct handle *)self;
	const char *name;
	uint64_t token;
	int rc;

	if (!PyArg_ParseTuple(arguments, "O&O&", to_name, &name, to_uint64, &token) ||
	    !handle_prepare(bus))
		return NULL;
	rc = shmbus_token_verify(bus->opened, name, token);
	return rc == 0 || rc == -ENOLCK ? PyBool_FromLong(rc == 0) : raise_error(rc);
}

static PyMethodDef methods[] = {
	{ "client_id", client_id, METH_NOARGS, NULL },
	{ "event_fd", event_fd, METH_NOARGS, NULL },
	{ "take_events", bus_take_events, METH_NOARGS, NULL },
	{ "leader", leader, METH_O, NULL },
	{ "verify", verify, METH_VARARGS, NULL },
	{ "close", handle_close, METH_NOARGS, NULL },
	{},
};

PyType_Spec bus_spec = HANDLE_SPEC("Bus", struct bus, new_bus, methods);
