/* Waiting in a lock's queue. */
#ifndef LOCK_WAIT_H
#define LOCK_WAIT_H

#include "lock/lock.h"

/* Wait until the seat, which is WAITING with `status`, is HELD. After an error it is IDLE. */
int lock_await_grant(struct shmbus_lock *lock, uint64_t status, int64_t timeout);

/* Set the error text for a request that was not granted, and return `code`. */
int lock_refusal(struct shmbus_lock *lock, int code);

#endif
