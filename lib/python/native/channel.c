/* Channel. */
#include "types.h"
#include "wait.h"

static int open_channel(struct handle *handle, struct shmbus *bus)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = handle->flags };

	return shmbus_channel_open(bus, handle->name, &options,
				   (struct shmbus_channel **)&handle->opened);
}

static void close_channel(struct handle *handle, void *opened)
{
	shmbus_channel_close(opened);
}

static void cancel(struct handle *handle)
{
	shmbus_channel_cancel(handle->opened);
}

static const struct handle_kind kind = { .open = open_channel,
					 .close = close_channel,
					 .cancel = cancel };

static PyObject *new_channel(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	return handle_new_named(type, &kind, arguments);
}

static int try_post(struct handle *handle, void *arguments, int64_t timeout)
{
	const struct payload *payload = arguments;

	return shmbus_post_as(handle->opened, payload->format, payload->data, payload->size,
			      timeout);
}

static PyObject *post(PyObject *self, PyObject *arguments)
{
	PyObject *data, *result;
	struct payload payload;
	int64_t timeout;

	if (!PyArg_ParseTuple(arguments, "OO&", &data, to_timeout, &timeout) ||
	    !payload_borrow(data, &payload))
		return NULL;
	result = wait_for_room((struct handle *)self, try_post, &payload, timeout);
	payload_release(&payload);
	return result;
}

static int try_receive(struct handle *handle, void *message, int64_t timeout)
{
	return shmbus_receive(handle->opened, message, timeout);
}

static PyObject *receive(PyObject *self, PyObject *seconds)
{
	struct handle *handle = (struct handle *)self;
	struct shmbus_message message = {};
	int64_t timeout;
	int rc;

	if (!to_timeout(seconds, &timeout))
		return NULL;
	rc = wait_in_slices(handle, try_receive, &message, timeout, GIVE_WAY);
	if (rc == RAISED)
		return NULL;
	return turn_return(handle, rc < 0 ? raise_detailed(rc, (int64_t)message.lost)
					  : from_message(&message));
}

static PyObject *watch(PyObject *self, PyObject *context)
{
	struct handle *handle = (struct handle *)self;

	if (!handle_prepare(handle))
		return NULL;
	return none_or_error(shmbus_channel_watch(handle->opened, PyLong_AsVoidPtr(context)));
}

static PyMethodDef methods[] = {
	{ "post", post, METH_VARARGS, NULL },
	{ "receive", receive, METH_O, NULL },
	{ "watch", watch, METH_O, NULL },
	{ "close", handle_close, METH_NOARGS, NULL },
	{},
};

PyType_Spec channel_spec = HANDLE_SPEC("Channel", struct handle, new_channel, methods);
