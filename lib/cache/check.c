#include "cache/check.h"

#include "cache/brackets.h"

static int check_entry(struct client *self, const struct name_place *place, const char *name)
{
	struct cache_entry *entry = place->entry;
	struct seat_walk walk = seat_walk(&self->segment, &entry->name.seats);
	struct cache_seat *seat;

	for_each_seat(seat, walk) {
		uint64_t mark = load(&seat->mark);

		if (mark && mark_seat_offset(mark) != segment_offset(&self->segment, seat))
			return fail_damaged("a member of cache \"%s\" has another's mark", name);
	}
	return walk.error ? walk.error : brackets_check(self, entry);
}

void cache_check(struct client *self, struct checker *checker)
{
	name_check(self, &cache_kind, checker, check_entry);
}
