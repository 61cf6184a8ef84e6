/*
 * A request that waits in the queue while its thread does not. It is a source of events, and all of
 * it is guarded by the loop's mutex, since the library's threads advance it too.
 */
#ifndef LOCK_REQUEST_H
#define LOCK_REQUEST_H

#include "lock/queue.h"
#include "loop/source.h"

struct request {
	struct source source;
	/* GRANTED, REFUSED and ROBBED have an event to give. */
	enum {
		REQUEST_OVER,
		REQUEST_PENDING,
		REQUEST_GRANTED,
		REQUEST_REFUSED,
		REQUEST_HOLDING,
		REQUEST_ROBBED
	} stage;
	/* While pending: the seat's status, and what it last found in its way. */
	uint64_t status;
	struct blocker blocker;
	struct shmbus_grant grant;
	int error;
	bool is_campaign;
};

struct shmbus_lock;

int request_make(struct shmbus_lock *lock, unsigned flags, int64_t timeout, void *context,
		 bool is_campaign);

/* Whether it has yet to be granted or refused, as far as the user has been told. */
bool request_is_open(struct shmbus_lock *lock);

/* Make it an ordinary handle again. True if an open request had to be withdrawn for that. */
bool request_drop(struct shmbus_lock *lock);

#endif
