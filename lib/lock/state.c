#include "lock/state.h"

#include "os/error.h"

OUT_OF_LINE struct lock_state lock_read_retaken(struct pair_value seen)
{
	struct lock_state state = { .stamp = seen.version & LOCK_STAMP_MAX, .bits = seen.value };

	state.phase = LOCK_HELD;
	state.holders = 1;
	state.exclusive = (seen.version & RETAKEN_EXCLUSIVE) != 0;
	state.untold = false;
	return state;
}

int lock_apply(struct lock_view lock, struct lock_state state)
{
	uint64_t status = lock_status(state.stamp, state.phase);
	struct lock_seat *seat;

	if (unlikely(state.stamp >= LOCK_STAMP_MAX))
		return fail_damaged("a lock has run out of tokens");
	if (!state.seat)
		return 0;
	seat = segment_at(&lock.self->segment, (uint64_t)state.seat * CACHE_LINE, sizeof(*seat), 1);
	if (unlikely(!seat))
		return -EUCLEAN;
	if (likely(load(&seat->status) >= status))
		return 0;
	if (state.phase == LOCK_THEFT)
		raise_to(&lock.entry->stolen_at, state.stamp);
	if (state.phase == LOCK_WAITING)
		raise_to(&lock.entry->last_queued, state.stamp);
	if (status_phase(status) == LOCK_HELD)
		raise_to(&seat->news, state.stamp << LOCK_PHASE_BITS | state.previous);
	/* Last, since it tells others that the change has been applied. */
	raise_to(&seat->status, status); /* grant:A */
	return 0;
}
