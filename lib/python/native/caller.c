/* Caller. */
#include "types.h"
#include "wait.h"

struct call {
	struct payload payload;
	struct shmbus_call_options options;
	struct shmbus_reply reply;
};

static int open_caller(struct handle *handle, struct shmbus *bus)
{
	return shmbus_caller_open(bus, handle->name, (struct shmbus_caller **)&handle->opened);
}

static void close_caller(struct handle *handle, void *opened)
{
	shmbus_caller_close(opened);
}

static void cancel(struct handle *handle)
{
	shmbus_caller_cancel(handle->opened);
}

static const struct handle_kind kind = { .open = open_caller,
					 .close = close_caller,
					 .cancel = cancel };

static PyObject *new_caller(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	return handle_new_named(type, &kind, arguments);
}

PyObject *from_reply(int rc, const struct shmbus_reply *reply)
{
	PyObject *error;

	if (rc == 0)
		return from_payload(reply->data, reply->size, reply->format);
	error = make_error(rc, shmbus_last_error(), reply->status);
	if (error && PyObject_SetAttrString(error, "may_have_run",
					    reply->may_have_run ? Py_True : Py_False) < 0)
		Py_CLEAR(error);
	return error;
}

static int try_call(struct handle *handle, void *arguments, int64_t unused)
{
	struct call *call = arguments;

	return shmbus_call(handle->opened, call->payload.data, call->payload.size, &call->options,
			   &call->reply);
}

static PyObject *call_and_wait(struct handle *handle, struct call *call)
{
	int rc = wait_in_place(handle, try_call, call, 0);
	PyObject *outcome = rc == RAISED ? NULL : from_reply(rc, &call->reply);

	if (outcome && rc < 0) {
		PyErr_SetObject((PyObject *)Py_TYPE(outcome), outcome);
		Py_CLEAR(outcome);
	}
	return outcome;
}

static PyObject *call_for_event(struct handle *handle, struct call *call, PyObject *context)
{
	return none_or_error(shmbus_call_async(handle->opened, call->payload.data,
					       call->payload.size, &call->options,
					       PyLong_AsVoidPtr(context)));
}

static PyObject *make_call(PyObject *self, PyObject *arguments)
{
	struct call call = { .options.size = sizeof(call.options) };
	struct handle *handle = (struct handle *)self;
	PyObject *data, *context = NULL, *result = NULL;
	int is_idempotent;

	if (!PyArg_ParseTuple(arguments, "OO&pO&O&|O!", &data, to_timeout, &call.options.timeout_ns,
			      &is_idempotent, to_optional_name, &call.options.key, to_optional_name,
			      &call.options.order, &PyLong_Type, &context))
		return NULL;
	/* The library would take it for its default. */
	if (!call.options.timeout_ns)
		return raise_text(-EINVAL, "a call's timeout must be positive");
	if (!payload_borrow(data, &call.payload))
		return NULL;
	call.options.flags = is_idempotent ? SHMBUS_IDEMPOTENT : 0;
	call.options.format = call.payload.format;
	if (turn_begin(handle, call.options.timeout_ns))
		result = turn_return(handle, context ? call_for_event(handle, &call, context)
						     : call_and_wait(handle, &call));
	payload_release(&call.payload);
	return result;
}

static PyMethodDef methods[] = {
	{ "call", make_call, METH_VARARGS, NULL },
	{},
};

PyType_Spec caller_spec = HANDLE_SPEC("Caller", struct handle, new_caller, methods);
