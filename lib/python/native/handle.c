#include "handle.h"

#include "types.h"

#include <pthread.h>

unsigned forks;

static void count_fork(void)
{
	forks++;
}

int handle_set_up(void)
{
	if (pthread_atfork(NULL, NULL, count_fork) == 0)
		return 0;
	PyErr_NoMemory();
	return -1;
}

static void close_opened(struct handle *handle)
{
	void *opened = handle->opened;

	handle->opened = NULL;
	/* A server's close releases the GIL. */
	handle->pins++;
	if (opened)
		handle->kind->close(handle, opened);
	handle->pins--;
}

/* The threads that were using it have not come through the fork. */
static void disown_if_inherited(struct handle *handle)
{
	if (handle->generation == forks)
		return;
	handle->generation = forks;
	handle->user = handle->pins = 0;
	TAILQ_INIT(&handle->turns);
	close_opened(handle);
}

void handle_finish_closing(struct handle *handle)
{
	for (; handle && handle->is_closed; handle = handle->bus) {
		if (handle->user || handle->pins || !LIST_EMPTY(&handle->children))
			return;
		close_opened(handle);
		if (handle->sibling.le_prev)
			LIST_REMOVE(handle, sibling);
		handle->sibling.le_prev = NULL;
	}
}

static void close_one(struct handle *handle)
{
	disown_if_inherited(handle);
	handle->is_closed = true;
	if (handle->user && handle->kind->cancel)
		handle->kind->cancel(handle);
	handle_finish_closing(handle);
}

static struct handle *child_to_close(struct handle *bus)
{
	struct handle *child = LIST_FIRST(&bus->children);

	while (child && (child->is_closed || child->kind->closes_apart))
		child = LIST_NEXT(child, sibling);
	return child;
}

PyObject *handle_close(PyObject *self, PyObject *unused)
{
	struct handle *handle = (struct handle *)self, *child;

	while ((child = child_to_close(handle))) {
		Py_INCREF(&child->ob_base);
		close_one(child);
		Py_DECREF(&child->ob_base);
	}
	close_one(handle);
	return none();
}

void handle_dealloc(PyObject *self)
{
	struct handle *handle = (struct handle *)self;

	close_one(handle);
	Py_XDECREF((PyObject *)handle->bus);
	Py_XDECREF(handle->arguments);
	free_instance(self);
}

static bool prepare_one(struct handle *handle)
{
	int rc;

	if (handle->is_closed) {
		raise_text(-ESHUTDOWN, handle->bus && !handle->bus->is_closed
					       ? "it has been closed"
					       : "the bus has been closed");
		return false;
	}
	disown_if_inherited(handle);
	if (handle->opened)
		return true;
	rc = handle->kind->open(handle, handle->bus ? handle->bus->opened : NULL);
	if (rc < 0)
		raise_error(rc);
	return rc == 0;
}

bool handle_prepare(struct handle *handle)
{
	if (handle->opened && handle->generation == forks && !handle->is_closed)
		return true;
	return (!handle->bus || prepare_one(handle->bus)) && prepare_one(handle);
}

void *handle_new(PyTypeObject *type, const struct handle_kind *kind, PyObject *bus,
		 PyObject *arguments)
{
	struct handle *handle = (struct handle *)PyType_GenericAlloc(type, 0);

	if (!handle)
		return NULL;
	handle->kind = kind;
	handle->bus = (struct handle *)Py_XNewRef(bus);
	handle->arguments = Py_NewRef(arguments);
	handle->generation = forks;
	TAILQ_INIT(&handle->turns);
	if (bus)
		LIST_INSERT_HEAD(&handle->bus->children, handle, sibling);
	return handle;
}

PyObject *handle_start(struct handle *handle)
{
	if (handle_prepare(handle))
		return &handle->ob_base;
	Py_DECREF(&handle->ob_base);
	return NULL;
}

PyObject *handle_new_named(PyTypeObject *type, const struct handle_kind *kind, PyObject *arguments)
{
	struct handle *handle;
	unsigned flags = 0;
	const char *name;
	PyObject *bus;

	if (!PyArg_ParseTuple(arguments, "O!O&|I", bus_type, &bus, to_name, &name, &flags))
		return NULL;
	handle = handle_new(type, kind, bus, arguments);
	if (!handle)
		return NULL;
	handle->name = name;
	handle->flags = flags;
	return handle_start(handle);
}

void handle_unpin(struct handle *handle)
{
	handle->pins--;
	handle_finish_closing(handle);
}
