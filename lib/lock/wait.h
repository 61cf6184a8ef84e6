/* Waiting in a lock's queue. `status` is that of the handle's seat while it is WAITING. */
#ifndef LOCK_WAIT_H
#define LOCK_WAIT_H

#include "lock/lock.h"

/* Wait on this thread. After an error the seat is IDLE. */
int wait_for_grant(struct shmbus_lock *lock, uint64_t status, int64_t timeout,
		   struct shmbus_grant *grant);

/*
 * The steps of that, for other ways to wait. Settle the queue and name a blocker, arm a wake-up,
 * and sleep only if still blocked. blocker->seat is NULL if there is no cause to sleep.
 */
int wait_find_blocker(struct shmbus_lock *lock, uint64_t status, struct blocker *blocker);
bool wait_is_blocked(struct shmbus_lock *lock, uint64_t status, const struct blocker *blocker);

/* Once the seat's status has changed. */
int wait_read_grant(struct shmbus_lock *lock, struct shmbus_grant *grant);

/* Leave the queue, handing on a grant if one has landed. */
void wait_withdraw(struct shmbus_lock *lock, uint64_t status);

/* End a hold that its user never heard of. The next holder is told what this one would have been.
 */
void wait_hand_on(struct shmbus_lock *lock, struct shmbus_grant grant);

/* Set the error text for a request that was not granted, and return `code`. */
int lock_refusal(struct shmbus_lock *lock, int code);

#endif
