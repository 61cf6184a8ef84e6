/* Taking the events that the features have asked for. */
#include "feature.h"

/* A damaged bus may have no end of them. */
#define EVENTS_MAX 4

static void touch_event(const struct shmbus_event *event)
{
	touch(event->message.data, event->message.size);
	if (event->leader)
		touch(event->leader->value, event->leader->size + 1);
	if (event->peer)
		touch_text(event->peer->label);
}

void take_events(struct shmbus *bus)
{
	static const struct shmbus_callbacks callbacks = { .size = sizeof(callbacks),
							   .channel = touch_event,
							   .direct = touch_event,
							   .lock = touch_event,
							   .leader = touch_event,
							   .peer = touch_event };
	struct shmbus_event event;

	for (int i = 0, rc = 0; i < EVENTS_MAX && rc == 0; i++) {
		rc = shmbus_next_event(bus, &event, 0);
		if (rc == 0)
			touch_event(&event);
		succeeds(rc);
	}
	succeeds(shmbus_dispatch(bus, &callbacks, BRIEFLY));
}
