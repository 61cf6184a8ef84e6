/* Peers' comings and goings as events: the difference between the slots and what was last reported.
 */
#include "client/handle.h"
#include "loop/source.h"
#include "peer/list.h"

#include <stdlib.h>

struct acquaintance {
	/* The slot's latest client that has been seen, and whether its end is yet to be reported.
	 */
	struct shmbus_peer peer;
	bool present;
};

struct roster {
	struct bus_part part;
	struct handle handle;
	struct source source;
	/* Where the next search starts. */
	uint32_t hand;
	struct acquaintance slots[CLIENT_LIMIT];
};

static struct roster *roster_of(struct source *source)
{
	return caa_container_of(source, struct roster, source);
}

static bool has_changed(struct roster *roster, uint32_t slot, struct client_record *client)
{
	struct client *self = handle_client(&roster->handle);
	const struct acquaintance *known = &roster->slots[slot];

	if (known->present)
		return !client_is_alive(self, known->peer.client);
	return client_read(self, slot, client) && client->standing != CLIENT_NONE &&
	       client->id != known->peer.client && client->id != self->id;
}

static bool find_change(struct roster *roster, struct client_record *client)
{
	uint32_t count = client_slot_count(handle_client(&roster->handle));

	for (uint32_t passed = 0; passed < count; passed++, roster->hand++) {
		roster->hand %= count;
		if (has_changed(roster, roster->hand, client))
			return true;
	}
	return false;
}

static bool is_due(struct source *source)
{
	struct client_record client;

	return find_change(roster_of(source), &client);
}

static int take(struct source *source, struct shmbus_event *event)
{
	struct roster *roster = roster_of(source);
	struct client *self = handle_client(&roster->handle);
	struct acquaintance *known;
	struct client_record client = {};

	if (!find_change(roster, &client))
		return -EAGAIN;
	known = &roster->slots[roster->hand];
	known->present = !known->present;
	event->peer = &known->peer;
	if (known->present) {
		event->type = SHMBUS_EVENT_PEER_JOINED;
		peer_describe(self, &client, &known->peer);
		source_heed_too(source, client.id);
	} else {
		event->type = client_has_left(self, known->peer.client) ? SHMBUS_EVENT_PEER_LEFT
									: SHMBUS_EVENT_PEER_DIED;
		known->peer.flags &= ~SHMBUS_PEER_STOPPED;
	}
	return 0;
}

static const struct source_kind kind = { .is_due = is_due, .take = take };

static bool detach(struct handle *handle, bool)
{
	struct roster *roster = caa_container_of(handle, struct roster, handle);

	source_remove(&roster->source);
	seat_leave(roster->source.seat);
	return true;
}

static void close_roster(struct bus_part *part)
{
	handle_close(&((struct roster *)part)->handle);
}

static int make_roster(struct shmbus *bus, struct bus_part **part)
{
	struct client_root *root = client_root(&bus->client);
	struct roster *roster = calloc(1, sizeof(*roster));
	struct client_record client;
	int rc = roster ? seat_take(&bus->client, &(struct seat_list){ .first = &root->watchers },
				    &roster->source.seat)
			: fail_no_memory();

	if (rc < 0) {
		free(roster);
		return rc;
	}
	/* Those who have come and gone already are no news. */
	for (uint32_t slot = 0; client_read(&bus->client, slot, &client); slot++)
		if (client.standing == CLIENT_ENDED)
			roster->slots[slot].peer.client = client.id;
	roster->part.close = close_roster;
	roster->source.kind = &kind;
	roster->source.polled = &root->polled;
	handle_register(&roster->handle, bus, detach);
	roster->handle.fences_itself = true;
	*part = &roster->part;
	return 0;
}

int shmbus_peer_watch(struct shmbus *bus, void *context)
{
	struct bus_part *part;
	struct handle handle;
	int rc = handle_borrow(&handle, bus);

	if (rc < 0)
		return rc;
	rc = bus_find_part(bus, PART_ROSTER, make_roster, &part);
	if (rc == 0)
		rc = source_watch(bus, &((struct roster *)part)->source, context);
	return handle_return(&handle, rc);
}
