#include "client/seat.h"

#include "os/error.h"
#include "segment/arena.h"

int seat_take(struct client *self, word *first,
	      bool (*is_clear)(struct client *, void *entry, struct seat *), void *entry,
	      struct seat **taken)
{
	word *link = first;

	for (unsigned passed = 0; passed < SEAT_LIMIT; passed++) {
		struct seat *seat;
		uint64_t owner;
		void *space;
		int rc = arena_provide(&self->segment, link, SEAT_SIZE, ARENA_BACKED, &space);

		if (rc < 0)
			return rc;
		seat = space;
		owner = load(&seat->owner);
		if (owner != self->id && client_is_gone(self, owner) &&
		    (!is_clear || is_clear(self, entry, seat)) &&
		    cas(&seat->owner, owner, self->id)) {
			if (load32(&seat->summons) & SUMMONS_ARMED)
				clear_bits32(&seat->summons, SUMMONS_ARMED);
			*taken = seat;
			return 0;
		}
		link = &seat->next;
	}
	return fail(-ENFILE, "the name has reached its limit of %d open handles", SEAT_LIMIT);
}

int seat_check_all_vacant(struct client *self, const word *first)
{
	struct seat_walk walk = seat_walk(&self->segment, first);
	struct seat *seat;

	for_each_seat(seat, walk)
		if (!client_is_gone(self, load(&seat->owner)))
			return -EAGAIN;
	return walk.error;
}
