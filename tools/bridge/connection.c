#include "connection.h"

#include "courier.h"
#include "frame.h"

/* What the client keeps of each subject while a listener here is slow. */
#define PENDING_BYTES_MAX (64 * 1024 * 1024)
#define PENDING_FRAMES_MAX 65536

struct route {
	const struct relay *relay;
	struct stream *stream;
	bool resumes;
	natsSubscription *subscription;
	/* NULL until the subscription is confirmed. */
	struct courier *courier;
};

struct connection {
	natsConnection *nats;
	struct outbox *outbox;
	/* From each stream to its route. */
	GHashTable *routes;
	gint64 next_heartbeat;
	int64_t slice_max;
};

static void free_route(void *argument)
{
	struct route *route = argument;

	g_clear_pointer(&route->courier, courier_stop);
	natsSubscription_Destroy(route->subscription);
	g_free(route);
}

struct connection *connection_new(natsConnection *nats, struct outbox *outbox)
{
	int64_t frame_max = natsConnection_GetMaxPayload(nats);
	struct connection *connection = g_new(struct connection, 1);

	*connection = (struct connection){ nats, outbox,
					   g_hash_table_new_full(NULL, NULL, NULL, free_route),
					   g_get_monotonic_time() + HEARTBEAT_INTERVAL,
					   frame_max - FRAME_HEADER_SIZE };
	return connection;
}

void connection_free(struct connection *connection)
{
	natsConnection_Close(connection->nats);
	g_hash_table_unref(connection->routes);
	natsConnection_Destroy(connection->nats);
	g_free(connection);
}

/* `place` has room for the header, and then the slice. */
static natsStatus publish(struct connection *connection, const struct relay *relay,
			  struct progress start, struct frame frame, void *place)
{
	frame.origin = shmbus_bus_id(relay->bus);
	frame.term = relay->term;
	frame.position = start.position;
	frame.age = (uint64_t)(g_get_monotonic_time() - start.time);
	frame_write_header(&frame, place);
	return natsConnection_Publish(connection->nats, relay->subject, place,
				      (int)(FRAME_HEADER_SIZE + frame.slice.size));
}

static natsStatus send_heartbeat(struct connection *connection, const struct route *route)
{
	char header[FRAME_HEADER_SIZE];

	return publish(connection, route->relay, outbox_progress(connection->outbox, route->stream),
		       (struct frame){}, header);
}

/* Not for a route that is `sending`: its position is already past the parcel. */
static natsStatus send_due_heartbeats(struct connection *connection, const struct route *sending)
{
	gint64 now = g_get_monotonic_time();
	natsStatus status = NATS_OK;
	GHashTableIter each;
	void *route;

	if (now < connection->next_heartbeat)
		return NATS_OK;
	connection->next_heartbeat = now + HEARTBEAT_INTERVAL;
	g_hash_table_iter_init(&each, connection->routes);
	while (status == NATS_OK && g_hash_table_iter_next(&each, NULL, &route))
		if (route != sending)
			status = send_heartbeat(connection, route);
	return status;
}

static natsStatus check(struct connection *connection)
{
	const char *text;

	if (connection->slice_max <= 0)
		return NATS_MAX_PAYLOAD;
	/* The broker refuses a subject with an error that leaves the connection open. */
	if (natsConnection_GetLastError(connection->nats, &text) == NATS_NOT_PERMITTED)
		return NATS_NOT_PERMITTED;
	return natsConnection_IsClosed(connection->nats) ? NATS_CONNECTION_CLOSED : NATS_OK;
}

natsStatus connection_add(struct connection *connection, const struct relay *relay,
			  struct stream *stream, bool resumes)
{
	struct route *route = g_new(struct route, 1);
	natsStatus status;

	*route = (struct route){ .relay = relay, .stream = stream, .resumes = resumes };
	g_hash_table_insert(connection->routes, stream, route);
	status = natsConnection_SubscribeSync(&route->subscription, connection->nats,
					      relay->subject);
	if (status == NATS_OK)
		status = natsSubscription_SetPendingLimits(route->subscription, PENDING_FRAMES_MAX,
							   PENDING_BYTES_MAX);
	return status == NATS_OK ? send_heartbeat(connection, route) : status;
}

natsStatus connection_confirm(struct connection *connection)
{
	natsStatus status = natsConnection_Flush(connection->nats);
	struct route *route;
	GHashTableIter each;

	if (status == NATS_OK)
		status = check(connection);
	g_hash_table_iter_init(&each, connection->routes);
	while (status == NATS_OK && g_hash_table_iter_next(&each, NULL, (void **)&route))
		if (!route->courier)
			route->courier = courier_start(route->relay, route->subscription,
						       connection->outbox, route->resumes);
	return status;
}

natsStatus connection_await(struct connection *connection)
{
	natsStatus status = send_due_heartbeats(connection, NULL);

	if (status != NATS_OK)
		return status;
	if (outbox_await(connection->outbox, connection->next_heartbeat))
		connection->next_heartbeat = 0;
	return check(connection);
}

/* Each header overwrites the end of the slice before it, which saves copying the parcel. */
static natsStatus send_slices(struct connection *connection, const struct route *route,
			      struct parcel *parcel)
{
	struct frame frame = { .parcel_size = (uint32_t)parcel_size(parcel) };
	natsStatus status = NATS_OK;

	while (status == NATS_OK && frame.offset < frame.parcel_size) {
		frame.slice.size =
			(size_t)MIN(frame.parcel_size - frame.offset, connection->slice_max);
		status = publish(connection, route->relay, parcel->start, frame,
				 parcel->bytes->data + frame.offset);
		frame.offset += (uint32_t)frame.slice.size;
		outbox_note_flow(connection->outbox);
		if (status == NATS_OK)
			status = send_due_heartbeats(connection, route);
	}
	return status;
}

natsStatus connection_send(struct connection *connection, struct parcel *parcel)
{
	const struct route *route = g_hash_table_lookup(connection->routes, parcel->stream);
	natsStatus status = parcel_size(parcel) ? send_slices(connection, route, parcel)
						: send_heartbeat(connection, route);

	parcel_free(parcel);
	return status;
}
