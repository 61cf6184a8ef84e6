/* Calls whose replies are events. One source hears of replies, and one of leaders. */
#include "channel/watch.h"
#include "service/flight.h"

static struct shmbus_caller *caller_of_replies(struct source *source)
{
	return caa_container_of(source, struct shmbus_caller, reply_source);
}

static struct shmbus_caller *caller_of_leaders(struct source *source)
{
	return caa_container_of(source, struct shmbus_caller, leader_source);
}

static bool replies_are_due(struct source *source)
{
	struct shmbus_caller *caller = caller_of_replies(source);

	return channel_is_due(&caller->replies->source) || load32(&caller->has_done) ||
	       (source->deadline && clock_now() >= source->deadline);
}

static bool leader_is_due(struct source *source)
{
	return !flight_leader_stands(caller_of_leaders(source));
}

/* With the loop locked. */
static void update_sources(struct shmbus_caller *caller)
{
	int64_t due = flight_next_due(caller);

	store32(&caller->has_done, caller_first(caller, CALL_DONE) != NULL);
	source_heed(&caller->leader_source, load(&caller->leader));
	source_set_deadline(&caller->reply_source, due == SHMBUS_FOREVER ? 0 : due);
	if (load32(&caller->has_done))
		source_reconsider(&caller->reply_source);
}

void caller_update_sources(struct shmbus_caller *caller)
{
	loop_lock(caller->reply_source.loop);
	update_sources(caller);
	loop_unlock(caller->reply_source.loop);
}

static int find_done(struct shmbus_caller *caller, struct shmbus_event *event)
{
	struct call *call;
	int rc = 0;

	flight_advance(caller, clock_now());
	while (!(call = caller_first(caller, CALL_DONE)) && rc == 0)
		rc = flight_read_reply(caller);
	if (!call)
		return rc;
	event->type = SHMBUS_EVENT_REPLY;
	event->context = call->context;
	event->caller = caller;
	event->reply = &caller->delivered;
	event->error = call_deliver(caller, call);
	return 0;
}

static int take(struct shmbus_caller *caller, struct source *source, struct shmbus_event *event)
{
	int rc;

	/* A handover opens and closes handles, and the bus's mutex comes before the loop's. */
	loop_unlock(source->loop);
	rc = HANDLE_CALL(caller, 0, find_done(caller, event));
	loop_lock(source->loop);
	if (rc == 0)
		source->context = event->context;
	update_sources(caller);
	return rc;
}

static int take_reply(struct source *source, struct shmbus_event *event)
{
	return take(caller_of_replies(source), source, event);
}

static int take_leader(struct source *source, struct shmbus_event *event)
{
	return take(caller_of_leaders(source), source, event);
}

static const struct source_kind reply_kind = { .is_due = replies_are_due,
					       .take = take_reply,
					       .streams = true };
static const struct source_kind leader_kind = { .is_due = leader_is_due, .take = take_leader };

static int watch(struct shmbus_caller *caller)
{
	struct shmbus *bus = caller->lock.handle.bus;
	int rc;

	if (!caller->leader_source.loop)
		caller->leader_source =
			(struct source){ .kind = &leader_kind, .seat = &caller->lock.seat->seat };
	caller->reply_source = (struct source){ .kind = &reply_kind,
						.seat = &caller->replies->seat->seat,
						.polled = &caller->replies->ring.shared->polled };
	rc = source_watch(bus, &caller->leader_source, NULL);
	if (rc == 0)
		rc = source_watch(bus, &caller->reply_source, NULL);
	if (rc < 0)
		source_remove(&caller->leader_source);
	return rc;
}

static int start(struct shmbus_caller *caller, struct shmbus_payload body,
		 const struct shmbus_call_options *options, void *context)
{
	int64_t now = clock_now();
	struct call *call;
	int rc = caller->reply_source.loop ? 0 : watch(caller);

	if (rc == 0)
		rc = call_begin(caller, body, options, true, now, &call);
	if (rc != 0)
		return rc;
	call->context = context;
	flight_launch(caller, call, now);
	caller_update_sources(caller);
	return 0;
}

int shmbus_call_async(struct shmbus_caller *caller, const void *data, size_t size,
		      const struct shmbus_call_options *options, void *context)
{
	struct shmbus_payload body = { data, size };

	return HANDLE_CALL(caller, 0, start(caller, body, options, context));
}
