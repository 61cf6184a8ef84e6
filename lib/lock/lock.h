/* A lock handle, and its calls for a caller that has already entered it. */
#ifndef LOCK_LOCK_H
#define LOCK_LOCK_H

#include "client/handle.h"
#include "lock/request.h"

struct shmbus_lock {
	struct handle handle;
	struct lock_view view;
	struct lock_seat *seat;
	word32 *signal;
	/* The token of its hold, which may have been stolen since; 0 if it has none. */
	uint64_t token;
	/* The stamp's word as this handle last left it, with the lock free or retaken; or else 0.
	 */
	uint64_t left_at;
	/* Whether `request` is in the loop, which may then set `token`. */
	word32 requested;
	struct request request;
};

/* The handle takes `size` bytes, of which those past the lock are zeroed. `detach` ends by calling
 * lock_detach(). */
int lock_open(struct shmbus *bus, const char *name, size_t size, handle_detach_fn *detach,
	      struct shmbus_lock **opened);
bool lock_detach(struct handle *handle, bool closing);

/* A plain handle, for a name of the library's own. */
int lock_open_reserved(struct shmbus *bus, const char *name, struct shmbus_lock **opened);

/* 0 if the flags are valid, and the handle has neither a hold nor a request. */
int lock_check_idle(struct shmbus_lock *lock, unsigned flags);

/* For a request: get a grant at once and set *status to 0, or join the queue and set it. */
int lock_ask(struct shmbus_lock *lock, unsigned flags, int64_t timeout, struct shmbus_grant *grant,
	     uint64_t *status);

int lock_acquire(struct shmbus_lock *lock, unsigned flags, int64_t timeout,
		 struct shmbus_grant *grant);
int lock_release(struct shmbus_lock *lock);
int lock_hold(struct shmbus_lock *lock, int64_t timeout);

/* 0 if the handle holds the lock; -EPERM if it never did, -ENOLCK if it was robbed. */
int lock_confirm(struct shmbus_lock *lock);

#endif
