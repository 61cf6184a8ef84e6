/* Callbacks, on top of shmbus_next_event(). */
#include "client/bus.h"
#include "os/arguments.h"

#include <shmbus/event.h>

/* So that a flood does not starve the rest of the caller's event loop. */
#define EVENTS_PER_CALL 256

static shmbus_callback *callback_for(const struct shmbus_callbacks *callbacks,
				     const struct shmbus_event *event)
{
	if (event->channel)
		return callbacks->channel;
	if (event->server)
		return callbacks->server;
	if (event->reply)
		return callbacks->reply;
	if (event->change)
		return callbacks->store;
	if (event->leader)
		return callbacks->leader;
	if (event->peer)
		return callbacks->peer;
	return event->type == SHMBUS_EVENT_DIRECT ? callbacks->direct : callbacks->lock;
}

int shmbus_dispatch(struct shmbus *bus, const struct shmbus_callbacks *given, int64_t timeout_ns)
{
	struct shmbus_callbacks callbacks;
	struct shmbus_event event;
	int rc = bus ? options_copy(&callbacks, sizeof(callbacks), given) : fail_null("the bus");
	int taken = 0;

	if (rc < 0)
		return rc;
	/* A callback may close the bus. */
	fetch_add(&bus->references, 1);
	for (; taken < EVENTS_PER_CALL; taken++) {
		shmbus_callback *callback;

		rc = shmbus_next_event(bus, &event, taken ? 0 : timeout_ns);
		if (rc < 0)
			break;
		if (event.type == SHMBUS_EVENT_DIRECT)
			event.context = callbacks.context;
		callback = callback_for(&callbacks, &event);
		if (callback)
			callback(&event);
	}
	bus_unreference(bus);
	return taken && (rc == -EAGAIN || rc == -ESHUTDOWN) ? 0 : rc;
}
