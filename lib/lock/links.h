/*
 * Links to waiters and to a holder, which spare most operations a walk over all seats.
 * They are only leads. Each use checks one against these facts, and walks if that fails, so a
 * process that halts around a write to them costs others one walk.
 *
 *   no waiter's stamp is above entry->last_queued, once the latest change has been applied
 *   no waiter's stamp is at or below entry->served
 *   no exclusive waiter's stamp is at or below entry->shared_until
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

/* A copy of a waiter's links. */
struct departure {
	uint64_t stamp;
	uint64_t ahead;
	uint32_t line;
	uint32_t before;
	uint32_t behind;
	uint32_t blocker;
	bool exclusive;
};

/*
 * Its owner makes the copy after the commit that ends the wait of `status`, when it is freshest.
 * Anyone else must do so before, since the seat may then be taken again.
 */
struct departure links_copy(struct lock_view lock, const struct lock_seat *seat, uint64_t status);

/*
 * After that commit: close the gap, and wake those that it blocked. False if the links did not
 * serve, and all of that is still to be done.
 */
bool links_leave(struct lock_view lock, const struct departure *left);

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

/* Unchecked, and may be NULL. It writes nothing. */
struct lock_seat *links_guess_holder(struct lock_view lock, struct lock_state state);
void links_note_holder(struct lock_view lock, const struct lock_seat *seat);

/* Some holder that is not abandoned, if the links lead to one; or else false. */
bool links_find_holder(struct lock_view lock, struct blocker *holder);

/* The same, if it is in the way of the waiter and the links prove that no other waiter is. */
bool links_find_blocking_holder(struct lock_view lock, const struct lock_seat *seat,
				uint64_t status, struct blocker *holder);

/* Whether they prove that a new request would have to wait even after queue_settle(). */
bool links_show_barred(struct lock_view lock, bool exclusive);

#endif
