/* Server: with callbacks on the library's threads, or with events. */
#include "callback.h"
#include "handle.h"
#include "types.h"

#include <pthread.h>

struct server {
	struct handle handle;
	/* The context of its events, or else its callbacks. The arguments keep them alive. */
	PyObject *context;
	PyObject *open;
	PyObject *answer;
	PyObject *close;
	unsigned workers;
	sigset_t signals;
};

/* The callbacks catch their own exceptions, so one that gets here can only be reported. */
static PyObject *run(PyObject *callback, PyObject *argument)
{
	PyObject *result;

	Py_INCREF(callback);
	result = argument ? PyObject_CallFunctionObjArgs(callback, argument, NULL) : NULL;
	if (!result)
		PyErr_WriteUnraisable(callback);
	Py_DECREF(callback);
	Py_XDECREF(argument);
	return result;
}

static int open_term(void *context, const struct shmbus_grant *grant)
{
	const char *failure = "the start function could not be run";
	struct server *server = context;
	PyObject *result;
	int rc = 0;

	if (!callback_enter(&server->signals))
		return shmbus_fail(-ECANCELED, "the server's process is ending");
	result = run(server->open, from_grant(grant));
	if (result && PyBytes_Check(result))
		failure = PyBytes_AsString(result);
	if (result != Py_None)
		rc = shmbus_fail(-EIO, "%s", failure);
	Py_XDECREF(result);
	callback_leave();
	return rc;
}

static void answer(void *context, struct shmbus_request *request)
{
	struct server *server = context;

	if (!callback_enter(&server->signals)) {
		shmbus_respond_error(request, -EAGAIN, "the server's process is ending");
		return;
	}
	Py_XDECREF(run(server->answer, from_request(request)));
	callback_leave();
}

static void close_term(void *context)
{
	struct server *server = context;

	if (!callback_enter(&server->signals))
		return;
	Py_XDECREF(run(server->close, none()));
	callback_leave();
}

static int open_server(struct handle *handle, struct shmbus *bus)
{
	struct server *server = (struct server *)handle;
	struct shmbus_server **opened = (struct shmbus_server **)&handle->opened;
	struct shmbus_service service = { .size = sizeof(service),
					  .open = open_term,
					  .handle = answer,
					  .close = close_term,
					  .context = server,
					  .workers = server->workers };

	if (server->context)
		return shmbus_serve_events(bus, handle->name, PyLong_AsVoidPtr(server->context),
					   opened);
	return shmbus_serve(bus, handle->name, &service, opened);
}

static void close_server(struct handle *handle, void *opened)
{
	if (callbacks_have_ended() && !((struct server *)handle)->context) {
		/* A handler may never return now, and either close would wait for it. */
		handle->bus->pins++;
		Py_INCREF((PyObject *)handle->bus);
	} else {
		PyThreadState *thread = PyEval_SaveThread();

		shmbus_server_close(opened);
		PyEval_RestoreThread(thread);
	}
	/* The garbage collector cannot see a cycle that goes through the callbacks. */
	Py_CLEAR(handle->arguments);
}

/* Its close waits for handlers, one of which may be what closes the bus. */
static const struct handle_kind kind = { .open = open_server,
					 .close = close_server,
					 .closes_apart = true };

static PyObject *new_server(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	PyObject *bus, *service;
	struct server *server;
	const char *name;

	if (!PyArg_ParseTuple(arguments, "O!O&O", bus_type, &bus, to_name, &name, &service))
		return NULL;
	server = handle_new(type, &kind, bus, arguments);
	if (!server)
		return NULL;
	server->handle.name = name;
	pthread_sigmask(SIG_SETMASK, NULL, &server->signals);
	if (PyLong_Check(service)) {
		server->context = service;
	} else if (!PyArg_ParseTuple(service, "OOOI", &server->open, &server->answer,
				     &server->close, &server->workers)) {
		Py_DECREF((PyObject *)server);
		return NULL;
	}
	return handle_start(&server->handle);
}

/* Unlike other handles, a server is not opened again in a child. */
static struct shmbus_server *running(PyObject *self)
{
	struct handle *handle = (struct handle *)self;

	return handle->generation == forks ? handle->opened : NULL;
}

static PyObject *withdraw(PyObject *self, PyObject *unused)
{
	shmbus_server_withdraw(running(self));
	return none();
}

static PyObject *resign(PyObject *self, PyObject *unused)
{
	shmbus_server_resign(running(self));
	return none();
}

static PyObject *proceed(PyObject *self, PyObject *failure)
{
	const char *text = failure == Py_None ? NULL : PyBytes_AsString(failure);

	if (PyErr_Occurred())
		return NULL;
	return none_or_error(running(self) ? shmbus_server_proceed(running(self), text) : 0);
}

static PyMethodDef methods[] = {
	{ "withdraw", withdraw, METH_NOARGS, NULL },
	{ "resign", resign, METH_NOARGS, NULL },
	{ "proceed", proceed, METH_O, NULL },
	{ "close", handle_close, METH_NOARGS, NULL },
	{},
};

PyType_Spec server_spec = HANDLE_SPEC("Server", struct server, new_server, methods);
