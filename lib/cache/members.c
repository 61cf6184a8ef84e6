#include "cache/members.h"

static bool seat_is_clear(struct client *, void *, struct seat *seat)
{
	return !load(&((struct cache_seat *)seat)->mark);
}

static int renew(struct client *, void *entry)
{
	for (int i = 0; i < COUNTERS; i++)
		store(&((struct cache_entry *)entry)->counters[i], 0);
	return 0;
}

const struct name_kind cache_kind = {
	.area = AREA_CACHES,
	.shape = { .record_size = sizeof(struct cache_entry),
		   .first_shift = 0,
		   .limit = 16384,
		   .noun = "caches" },
	.seat_is_clear = seat_is_clear,
	.renew = renew,
};

struct cache_seat *member_next_seat(const struct member *member, const struct cache_seat *seat)
{
	struct seat_walk walk = seat_walk(&member->self->segment, &seat->seat.next);
	struct cache_seat *next = seat_next(&walk);

	/* It wraps only from its own seat on, and then stops there, so even damage cannot loop. */
	if (!next && seat >= member->seat) {
		walk = member_seats(member);
		next = seat_next(&walk);
		return next < member->seat ? next : NULL;
	}
	return seat < member->seat && next >= member->seat ? NULL : next;
}

static struct cache_seat *next_living(const struct member *member)
{
	struct cache_seat *seat = member->seat;
	uint64_t mark, owner;

	while ((seat = member_next_seat(member, seat)))
		if (seat_marked_by(seat, &mark, &owner) && client_is_alive(member->self, owner))
			break;
	return seat;
}

/* Have the keepers that watch `seat`, which may be NULL, choose again whom to watch. */
static void note_change(struct member *member, struct cache_seat *seat)
{
	fetch_add32(&member->entry->changes, 1); /* change:A */
	if (seat)
		bell_ring(&seat->seat.bell);
}

int member_join(struct member *member, struct client *self, const char *name, bool keeps)
{
	struct name_place place;
	int rc = name_open(self, &cache_kind, name, &place);

	if (rc < 0)
		return rc;
	*member = (struct member){ self, place.entry, (struct cache_seat *)place.seat, 0 };
	member->mark = (fetch_add(&member->entry->last_handle, 1) + 1) << MARK_SEAT_BITS |
		       segment_offset(&self->segment, place.seat) / CACHE_LINE;
	store(&member->seat->values, 0);
	store(&member->seat->bytes, 0);
	store(&member->seat->keeps, keeps);
	store(&member->seat->mark, member->mark);
	/* So that of two that join at once, one sees the other. */
	full_fence();
	/* Whoever should watch this seat watches the next member's. */
	note_change(member, next_living(member));
	return 0;
}

void member_leave(struct member *member, bool clean)
{
	if (clean)
		store(&member->seat->mark, 0);
	seat_leave(&member->seat->seat);
	/* Either way, those who watched this one must watch another. */
	note_change(member, member->seat);
}

bool seat_marked_by(const struct cache_seat *seat, uint64_t *mark, uint64_t *owner)
{
	*mark = load(&seat->mark);
	*owner = load(&seat->seat.owner);
	return *mark && load(&seat->mark) == *mark;
}
