#include "lock/check.h"

#include "lock/snapshot.h"
#include "lock/table.h"

static int check_entry(struct client *self, const struct name_place *place, const char *name)
{
	struct lock_view lock = { self, place->entry };
	struct seat_walk walk = lock_seats(lock);
	uint64_t served = load(&lock.entry->served), shared_until = load(&lock.entry->shared_until);
	uint64_t newest = MAX(load(&lock.entry->stolen_at), MAX(served, shared_until));
	uint32_t leads[] = { load32(&lock.entry->head), load32(&lock.entry->tail),
			     load32(&lock.entry->holder) };
	struct lock_seat *seat;

	for_each_seat(seat, walk) {
		uint64_t status = load(&seat->status), stamp = status_stamp(status);

		if (status_phase(status) == LOCK_WAITING &&
		    (stamp <= served || stamp > load(&lock.entry->last_queued) ||
		     (stamp <= shared_until && wants_exclusive(seat))) &&
		    load(&seat->status) == status)
			return fail_damaged("a waiter for lock \"%s\" is outside its queue", name);
		newest = MAX(newest, stamp);
		for (size_t i = 0; i < CAA_ARRAY_SIZE(leads); i++)
			if (leads[i] == lock_seat_line(lock, seat))
				leads[i] = 0;
	}
	if (walk.error)
		return walk.error;
	if (leads[0] || leads[1] || leads[2])
		return fail_damaged("lock \"%s\" has a link to a seat that is not its own", name);
	if (newest > lock_peek(lock).stamp || lock_peek(lock).stamp >= LOCK_STAMP_MAX)
		return fail_damaged("the tokens of lock \"%s\" would not rise", name);
	return snapshot_check(lock, name);
}

void lock_check(struct client *self, struct checker *checker)
{
	name_check(self, &lock_kind, checker, check_entry);
}
