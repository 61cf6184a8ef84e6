/* Request: one call that is to be answered. */
#include "handle.h"
#include "types.h"

#include <structmember.h>

struct request {
	PyObject ob_base;
	/* NULL once it has been answered. */
	struct shmbus_request *pending;
	unsigned generation;
	unsigned attempt;
	unsigned long long client;
	unsigned long long token;
	PyObject *data;
	PyObject *key;
};

static struct shmbus_request *pending_here(struct request *request)
{
	return request->generation == forks ? request->pending : NULL;
}

static struct shmbus_request *take_pending(PyObject *self)
{
	struct shmbus_request *pending = pending_here((struct request *)self);

	((struct request *)self)->pending = NULL;
	return pending;
}

PyObject *from_request(struct shmbus_request *pending)
{
	struct request *request = (struct request *)PyType_GenericAlloc(request_type, 0);

	if (!request) {
		shmbus_respond_error(pending, -ENOMEM, "the server is out of memory");
		return NULL;
	}
	request->pending = pending;
	request->generation = forks;
	request->attempt = pending->attempt;
	request->client = pending->client;
	request->token = pending->token;
	request->key =
		pending->key ? from_text(pending->key, strlen(pending->key)) : Py_NewRef(Py_None);
	if (request->key)
		request->data = from_payload(pending->data, pending->size, pending->format);
	if (!request->data)
		Py_CLEAR(request);
	return (PyObject *)request;
}

static void dealloc(PyObject *self)
{
	struct shmbus_request *pending = take_pending(self);

	if (pending)
		shmbus_respond_error(pending, -ECANCELED, "the server dropped the request");
	Py_XDECREF(((struct request *)self)->data);
	Py_XDECREF(((struct request *)self)->key);
	free_instance(self);
}

/* Whatever goes wrong with an answer, the caller learns it if there still is one. */
static PyObject *respond(PyObject *self, PyObject *data)
{
	struct shmbus_request *pending;
	struct payload payload;

	if (!payload_borrow(data, &payload))
		return NULL;
	pending = take_pending(self);
	if (pending)
		shmbus_respond_as(pending, payload.format, payload.data, payload.size);
	payload_release(&payload);
	return none();
}

static PyObject *fail(PyObject *self, PyObject *arguments)
{
	struct shmbus_request *pending;
	const char *text;
	Py_ssize_t size;
	int status;

	if (!PyArg_ParseTuple(arguments, "iy#", &status, &text, &size))
		return NULL;
	pending = take_pending(self);
	if (pending)
		shmbus_respond_error(pending, status, text);
	return none();
}

static PyObject *time_left(PyObject *self, PyObject *unused)
{
	return PyFloat_FromDouble((double)shmbus_time_left(pending_here((struct request *)self)) /
				  SECOND);
}

static PyMethodDef methods[] = {
	{ "time_left", time_left, METH_NOARGS,
	  "How many more seconds the caller will wait; 0 if it has given up or gone." },
	{ "_respond", respond, METH_O, NULL },
	{ "_fail", fail, METH_VARARGS, NULL },
	{},
};

static PyMemberDef members[] = {
	{ "data", T_OBJECT_EX, offsetof(struct request, data), READONLY, "str or bytes." },
	{ "key", T_OBJECT_EX, offsetof(struct request, key), READONLY, "The operation key." },
	{ "client", T_ULONGLONG, offsetof(struct request, client), READONLY, "Who called." },
	{ "token", T_ULONGLONG, offsetof(struct request, token), READONLY, "Of this term." },
	{ "attempt", T_UINT, offsetof(struct request, attempt), READONLY, "From 1." },
	{},
};

PyType_Spec request_spec = TYPE_SPEC("Request", struct request, { Py_tp_dealloc, dealloc },
				     { Py_tp_methods, methods }, { Py_tp_members, members });
