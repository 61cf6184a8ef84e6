#include "lock/check.h"

#include "lock/snapshot.h"
#include "lock/table.h"

static int check_entry(struct client *self, const struct name_place *place, const char *name)
{
	struct lock_view lock = { self, place->entry };
	struct seat_walk walk = lock_seats(lock);
	uint64_t newest = load(&lock.entry->stolen_at);
	struct lock_seat *seat;

	for_each_seat(seat, walk) {
		uint64_t stamp = status_stamp(load(&seat->status));

		newest = MAX(newest, stamp);
	}
	if (newest > lock_peek(lock).stamp || lock_peek(lock).stamp >= LOCK_STAMP_MAX)
		return fail_damaged("the tokens of lock \"%s\" would not rise", name);
	return snapshot_check(lock, name);
}

void lock_check(struct client *self, struct checker *checker)
{
	name_check(self, &lock_kind, checker, check_entry);
}
