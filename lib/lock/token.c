/* Asking whether a fencing token is that of a hold. It needs no seat, and writes nothing. */
#include "client/handle.h"
#include "lock/table.h"

#include <inttypes.h>

static int find_hold(struct lock_view lock, uint64_t token)
{
	uint64_t wanted = lock_status(token, LOCK_HELD);
	struct lock_state state = lock_peek(lock);
	struct seat_walk walk = lock_seats(lock);
	struct lock_seat *seat;

	for_each_seat(seat, walk) {
		uint64_t owner = load(&seat->seat.owner);

		if (lock_seat_status(lock, state, seat) == wanted)
			return lock_is_active(lock, state, wanted) &&
					       !client_is_gone(lock.self, owner)
				       ? 0
				       : -ENOLCK;
	}
	return walk.error ? walk.error : -ENOLCK;
}

static int verify(struct client *self, const char *name, uint64_t token)
{
	struct name_place place;
	int rc = token > LOCK_STAMP_MAX ? -ENOLCK : name_find(self, &lock_kind, name, &place);

	if (rc == 0)
		rc = find_hold((struct lock_view){ self, place.entry }, token);
	if (rc == -EUCLEAN || (rc == 0 && name_is(self, place.entry, name)))
		return rc;
	return fail(-ENOLCK, "token %" PRIu64 " does not hold lock \"%s\"", token, name);
}

int shmbus_token_verify(struct shmbus *bus, const char *name, uint64_t token)
{
	struct handle handle;
	int rc = name_validate(name);

	if (rc == 0)
		rc = handle_borrow(&handle, bus);
	return rc < 0 ? rc : handle_return(&handle, verify(&bus->client, name, token));
}
