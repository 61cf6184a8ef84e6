/* Looking at channels and their listeners. */
#include "channel/ring.h"
#include "client/handle.h"

#include <shmbus/channel.h>
#include <shmbus/inspect.h>
#include <stdlib.h>

struct query {
	struct client *self;
	void (*visit)(void *context, const struct shmbus_channel_info *channel);
	void *context;
	struct shmbus_listener_info *listeners;
};

/* Leaves each listener's cursor in its `lag`. */
static int list_handles(struct query *query, const struct ring *ring,
			struct shmbus_channel_info *info)
{
	struct seat_walk walk = ring_seats(ring), side = ring_side_seats(ring);
	struct channel_seat *seat;

	for_each_seat(seat, side)
		info->post_only_count += client_is_alive(query->self, load(&seat->seat.owner));
	for_each_seat(seat, walk) {
		uint64_t owner = load(&seat->seat.owner), listener = load(&seat->listener);
		uint64_t cursor = load(&seat->cursor);

		if (client_is_alive(query->self, owner) && listener_id(listener) == owner &&
		    cursor != NO_POSITION && info->listener_count < SEAT_LIMIT)
			query->listeners[info->listener_count++] = (struct shmbus_listener_info){
				owner, cursor, listener_is_lossy(listener) ? SHMBUS_LOSSY : 0, 0
			};
	}
	return walk.error ? walk.error : side.error;
}

static int query_entry(void *context, void *record, uint32_t number)
{
	struct query *query = context;
	char name[SHMBUS_NAME_MAX + 1];
	struct shmbus_channel_info info = { .name = name,
					    .capacity = RING_SIZE,
					    .listeners = query->listeners };
	uint64_t tail = 0;
	struct ring ring;
	int rc = name_read(query->self, record, name);

	if (rc == 0)
		rc = ring_find(query->self, number, &ring);
	if (rc == 0)
		rc = list_handles(query, &ring, &info);
	if (rc == 0) {
		info.first_sequence = load(&ring.shared->first) + 1;
		rc = ring_tail(&ring, 0, &tail);
	}
	if (rc < 0 || !name_is(query->self, record, name))
		return rc == -ENOENT ? 0 : rc;
	info.next_sequence = tail + 1;
	for (uint32_t i = 0; i < info.listener_count; i++)
		query->listeners[i].lag = tail - MIN(query->listeners[i].lag, tail);
	query->visit(query->context, &info);
	return 0;
}

int shmbus_channel_query(struct shmbus *bus,
			 void (*visit)(void *context, const struct shmbus_channel_info *channel),
			 void *context)
{
	struct query query = { .visit = visit, .context = context };
	struct handle handle;
	int rc = visit ? handle_borrow(&handle, bus) : fail_null("the visitor");

	if (rc < 0)
		return rc;
	query.self = &bus->client;
	query.listeners = malloc(SEAT_LIMIT * sizeof(*query.listeners));
	rc = query.listeners ? name_visit(query.self, &channel_kind, query_entry, &query)
			     : fail_no_memory();
	free(query.listeners);
	return handle_return(&handle, rc);
}
