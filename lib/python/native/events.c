/* Bus.take_events(). */
#include "turn.h"
#include "types.h"

/* The descriptor stays readable if there are more, so the event loop comes back for them. */
#define EVENTS_AT_ONCE 1024

static PyObject *value_of(const struct shmbus_event *event)
{
	switch (event->type) {
	case SHMBUS_EVENT_GRANTED:
	case SHMBUS_EVENT_SERVER_OPEN:
		return from_grant(&event->grant);
	case SHMBUS_EVENT_REFUSED:
		return make_error(event->error, shmbus_last_error(), 0);
	case SHMBUS_EVENT_REPLY:
		return from_reply(event->error, event->reply);
	case SHMBUS_EVENT_REQUEST:
		return from_request(event->request);
	default:
		return none();
	}
}

static int append(PyObject *events, const struct shmbus_event *event)
{
	PyObject *value = value_of(event);
	PyObject *entry = value ? Py_BuildValue("NiN", PyLong_FromVoidPtr(event->context),
						(int)event->type, value)
				: NULL;
	int rc = entry ? PyList_Append(events, entry) : -1;

	Py_XDECREF(entry);
	return rc < 0 ? RAISED : 0;
}

static int take_into(PyObject *events, struct shmbus *bus)
{
	void *last_rung = NULL;

	for (int i = 0; i < EVENTS_AT_ONCE; i++) {
		struct shmbus_event event;
		int rc = shmbus_next_event(bus, &event, 0);

		if (rc < 0)
			return rc == -EAGAIN ? 0 : rc;
		/* Watched channels and stores are only bells, so a run of their events is one. */
		if (event.channel || event.store) {
			if (event.context == last_rung)
				continue;
			last_rung = event.context;
		}
		if (append(events, &event) < 0)
			return RAISED;
	}
	return 0;
}

PyObject *bus_take_events(PyObject *self, PyObject *unused)
{
	struct handle *bus = (struct handle *)self;
	PyObject *events = PyList_New(0);
	int rc, was_collecting;

	if (!events || !turn_begin(bus, SHMBUS_FOREVER)) {
		Py_XDECREF(events);
		return NULL;
	}
	/* A finalizer could close the handle that an event points into. */
	was_collecting = PyGC_Disable();
	rc = take_into(events, bus->opened);
	if (was_collecting)
		PyGC_Enable();
	/* What has been taken must not be lost, and an error that lasts comes again. */
	if (rc == RAISED || (rc < 0 && !PyList_Size(events))) {
		Py_DECREF(events);
		events = raise_error(rc);
	}
	return turn_return(bus, events);
}
