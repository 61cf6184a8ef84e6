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

int member_join(struct member *member, struct client *self, const char *name)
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
	store(&member->seat->mark, member->mark);
	futex_bump(&member->entry->changes);
	return 0;
}

void member_leave(struct member *member, bool clean)
{
	if (clean)
		store(&member->seat->mark, 0);
	seat_leave(&member->seat->seat);
	/* Either way, those who watched this one must watch another. */
	futex_bump(&member->entry->changes);
}

bool seat_marked_by(const struct cache_seat *seat, uint64_t *mark, uint64_t *owner)
{
	*mark = load(&seat->mark);
	*owner = load(&seat->seat.owner);
	return *mark && load(&seat->mark) == *mark;
}
