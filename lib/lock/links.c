#include "lock/links.h"

static struct lock_seat *seat_at_line(struct lock_view lock, uint32_t line)
{
	return line ? segment_at(&lock.self->segment, (uint64_t)line * CACHE_LINE,
				 sizeof(struct lock_seat), 1)
		    : NULL;
}

static struct lock_seat *find_tail(struct lock_view lock, struct lock_state now, uint64_t stamp)
{
	struct lock_seat *tail = seat_at_line(
		lock, now.phase == LOCK_WAITING ? now.seat : load32(&lock.entry->tail));

	return tail && load(&tail->status) == lock_status(stamp, LOCK_WAITING) ? tail : NULL;
}

struct lock_seat *links_prepare(struct lock_view lock, struct lock_state now,
				struct lock_seat *seat)
{
	uint64_t ahead = now.waiters ? load(&lock.entry->last_queued) : 0;
	struct lock_seat *tail = ahead ? find_tail(lock, now, ahead) : NULL;
	uint32_t blocker = 0;

	if (tail)
		blocker = wants_exclusive(seat) || wants_exclusive(tail)
				  ? (uint32_t)lock_seat_line(lock, tail)
				  : load32(&tail->blocker);
	else if (!ahead && now.phase == LOCK_HELD)
		blocker = now.seat;
	store(&seat->ahead, ahead);
	store32(&seat->behind, 0);
	store32(&seat->blocker, blocker);
	return tail;
}

void links_joined(struct lock_view lock, struct lock_seat *seat, struct lock_seat *ahead)
{
	uint32_t line = (uint32_t)lock_seat_line(lock, seat);

	store32(&lock.entry->tail, line);
	if (ahead)
		store32(&ahead->behind, line);
	if (load(&seat->ahead) <= load(&lock.entry->served))
		store32(&lock.entry->head, line);
}

void links_served(struct lock_view lock, uint64_t status, uint32_t behind)
{
	/* A late store lowers it, which leaves it true. */
	store(&lock.entry->served, status_stamp(status));
	if (behind)
		store32(&lock.entry->head, behind);
}

struct lock_seat *links_find_head(struct lock_view lock, uint64_t *status)
{
	struct lock_seat *head = seat_at_line(lock, load32(&lock.entry->head));

	if (!head)
		return NULL;
	/* What is read after it is of the same request if try_grant() finds it unchanged. */
	*status = load(&head->status);
	return status_phase(*status) == LOCK_WAITING &&
			       load(&head->ahead) <= load(&lock.entry->served) &&
			       !queue_is_abandoned(lock.self, load(&head->seat.owner), *status)
		       ? head
		       : NULL;
}

/*
 * While a waiter waits, no later request of its blocker's seat can get ahead of it, except by
 * theft. So if that seat is ahead now, it has the same request, which is still the nearest.
 */
bool links_find_blocker(struct lock_view lock, const struct lock_seat *seat, uint64_t status,
			struct blocker *blocker)
{
	struct lock_seat *last = seat_at_line(lock, load32(&seat->blocker));
	struct lock_state state;
	uint64_t theirs, owner;

	if (!last || last == seat || lock_read(lock, &state) < 0)
		return false;
	theirs = load(&last->status);
	owner = load(&last->seat.owner);
	if (status_phase(theirs) == LOCK_WAITING
		    ? theirs > status
		    : status_phase(theirs) != LOCK_HELD ||
			      status_stamp(theirs) <= load(&lock.entry->stolen_at))
		return false;
	if (!(wants_exclusive(seat) || wants_exclusive(last)) ||
	    queue_is_abandoned(lock.self, owner, theirs) || load(&seat->status) != status)
		return false;
	*blocker = (struct blocker){ last, theirs, owner };
	return true;
}
