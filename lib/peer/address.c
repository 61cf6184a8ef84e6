#include "peer/address.h"

#include "channel/check.h"
#include "client/checker.h"

#include <inttypes.h>
#include <sys/param.h>

/* The value of a slot's `inbox`, whose version is the client that it belongs to. */
union address {
	uint64_t bits;
	struct {
		uint32_t entry;
		/* In cache lines. */
		uint32_t seat;
	};
};

int address_find(struct client *self, uint64_t client, struct name_place *inbox)
{
	struct client_slot *slot = client_slot(self, client);
	struct pair_value recorded = slot ? pair_load(&slot->inbox) : (struct pair_value){};
	union address address = { recorded.value };

	if (!slot || !client_is_alive(self, client))
		return client_missing(self, client);
	if (recorded.version != client)
		return recorded.version < client
			       ? -ENOENT
			       : fail_damaged("an inbox is newer than its client");
	inbox->number = address.entry;
	inbox->entry = name_entry_at(self, &channel_kind, address.entry);
	inbox->seat = segment_at(&self->segment, (uint64_t)address.seat * CACHE_LINE, SEAT_SIZE, 1);
	return inbox->entry && inbox->seat ? 0 : -EUCLEAN;
}

static void record(struct client *self, uint64_t client, const struct name_place *place)
{
	struct client_slot *slot = client_slot(self, client);
	union address address = { .entry = place->number,
				  .seat = segment_offset(&self->segment, place->seat) /
					  CACHE_LINE };
	struct pair_value before = slot ? pair_load(&slot->inbox) : (struct pair_value){};

	store(&place->seat->owner, client);
	if (slot && before.version < client &&
	    pair_cas(&slot->inbox, before, (struct pair_value){ client, address.bits }))
		return;
	/* By CAS: if the recipient has ended meanwhile, the seat may be another's by now. */
	cas(&((struct channel_seat *)place->seat)->listener, listener_of(client, false), 0);
	cas(&place->seat->owner, client, 0);
}

static int make(struct client *self, uint64_t client)
{
	struct name_place place;
	struct ring ring;
	uint64_t tail;
	int rc = name_open_nameless(self, &channel_kind, &place);

	if (rc < 0)
		return rc;
	rc = ring_open(self, &place, &ring);
	if (rc == 0)
		rc = ring_listen(&ring, (struct channel_seat *)place.seat,
				 listener_of(client, false), &tail);
	if (rc == 0)
		record(self, client, &place);
	else
		seat_leave(place.seat);
	return rc;
}

int address_provide(struct client *self, uint64_t client, struct name_place *inbox)
{
	int rc = address_find(self, client, inbox);

	if (rc == -ENOENT) {
		rc = make(self, client);
		if (rc == 0)
			rc = address_find(self, client, inbox);
	}
	return rc == -ENOENT ? fail_damaged("an inbox cannot be recorded") : rc;
}

int address_join(struct client *self, uint64_t client, struct name_place *place)
{
	int rc = address_provide(self, client, place);

	if (rc == 0)
		rc = name_join_nameless(self, &channel_kind, place);
	if (rc < 0 || client_is_alive(self, client))
		return rc;
	/* Only while the recipient lives is the entry sure to be its inbox still. */
	seat_leave(place->seat);
	return client_missing(self, client);
}

uint64_t address_unread(struct client *self, uint64_t client)
{
	struct name_place inbox = {};
	uint64_t cursor, tail;
	struct ring ring;

	if (address_find(self, client, &inbox) != 0 || ring_find(self, inbox.number, &ring) < 0)
		return 0;
	cursor = load(&((struct channel_seat *)inbox.seat)->cursor);
	return ring_tail(&ring, 0, &tail) < 0 ? 0 : tail - MIN(cursor, tail);
}

static int check_inbox(struct client *self, uint64_t client)
{
	struct name_place inbox = {};
	uint64_t owner;
	int rc = address_find(self, client, &inbox);

	if (rc != 0)
		return rc;
	owner = load(&inbox.seat->owner);
	if (owner != client && client_is_alive(self, client))
		return fail_damaged("the inbox of client %" PRIu64 " is another's", client);
	return channel_check_ring(self, &inbox, "an inbox");
}

void address_check(struct client *self, struct checker *checker)
{
	struct client_record client;

	for (uint32_t slot = 0; client_read(self, slot, &client); slot++)
		if (client.standing == CLIENT_ALIVE)
			checker_note(checker, check_inbox(self, client.id));
}
