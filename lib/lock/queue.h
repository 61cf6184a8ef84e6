/* The rules of a lock's queue: who is granted next, and who must be woken. */
#ifndef LOCK_QUEUE_H
#define LOCK_QUEUE_H

#include "lock/state.h"

/*
 * End the requests of the dead and grant every waiter whose turn it is. Anyone may do this at any
 * time. A waiter does whenever its blocker has ended, which covers a process that halted before it
 * could.
 */
int queue_settle(struct lock_view lock);

/* A queue place goes at the notice of death; a hold only once its owner can no longer act. */
bool queue_is_abandoned(struct client *self, uint64_t owner, uint64_t status);

/*
 * By its owner: end the request that `status` describes, and pass the lock on. -ESTALE if it has
 * ended or been granted.
 */
int queue_end(struct lock_view lock, struct lock_seat *seat, uint64_t status,
	      enum shmbus_previous how);

/* What follows a commit that ended the hold of `seat`, or a wait that has left its links. */
int queue_pass_on(struct lock_view lock, const struct lock_seat *seat);

/* Wake every handle, after a theft. */
void queue_wake_all(struct lock_view lock);

struct blocker {
	struct lock_seat *seat;
	uint64_t status;
	uint64_t client;
};

/*
 * The nearest request ahead of queue place `stamp` that cannot be held together with it. Until that
 * one ends there is nothing else to wait for. blocker->seat is NULL if there is none.
 */
int queue_find_blocker(struct lock_view lock, uint64_t stamp, bool exclusive,
		       struct blocker *blocker);

#endif
