/*
 * Links between waiters, which spare joining and leaving a queue a walk over all seats.
 * They are only leads. Each use checks one against these facts, and walks if that fails, so a
 * process that halts around a write to them costs others one walk.
 *
 *   no waiter's stamp is above entry->last_queued, once the latest change has been applied
 *   no waiter's stamp is at or below entry->served
 *   no waiter's stamp lies between a waiter's `ahead` and its own
 *   a waiter's `blocker` is 0, or a seat whose request was once the nearest in its way
 */
#ifndef LOCK_LINKS_H
#define LOCK_LINKS_H

#include "lock/queue.h"

/*
 * By an idle seat's owner, before each attempt to commit its joining on `now`; the commit confirms
 * what this read. Returns the waiter ahead, or NULL, for links_joined() after the commit.
 */
struct lock_seat *links_prepare(struct lock_view lock, struct lock_state now,
				struct lock_seat *seat);
void links_joined(struct lock_view lock, struct lock_seat *seat, struct lock_seat *ahead);

/*
 * By a waiter's owner, after the commit that ended its wait of `status`: close the gap, and wake
 * those that it blocked. False if the links did not serve, and all of that is still to be done.
 */
bool links_leave(struct lock_view lock, struct lock_seat *seat, uint64_t status);

/* Whether no waiter is ahead of this one. */
static inline bool links_is_first(struct lock_view lock, const struct lock_seat *seat)
{
	return load(&seat->ahead) <= load(&lock.entry->served);
}

/* After the first waiter, which had `status` and `behind`, has been granted. */
void links_served(struct lock_view lock, uint64_t status, uint32_t behind);

/* The first waiter and its status, if the links prove which it is and it is alive; or else NULL. */
struct lock_seat *links_find_head(struct lock_view lock, uint64_t *status);

/* As queue_find_blocker(), if the seat's last blocker is still in its way; or else false. */
bool links_find_blocker(struct lock_view lock, const struct lock_seat *seat, uint64_t status,
			struct blocker *blocker);

#endif
