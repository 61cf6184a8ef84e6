/*
 * Named locks, exclusive or shared, granted strictly in the order asked. A hold belongs to its
 * handle, not to a thread. <shmbus.h> has the rules that all calls share.
 */
#ifndef SHMBUS_LOCK_H
#define SHMBUS_LOCK_H

#include <shmbus/bus.h>

#ifdef __cplusplus
extern "C" {
#endif

struct shmbus_lock;

#define SHMBUS_EXCLUSIVE 0x1u
#define SHMBUS_SHARED 0x2u
/* Evict every holder and take the lock at once; waiters keep their order. Exclusive only. */
#define SHMBUS_STEAL 0x4u

/* How the last hold on a name ended. */
enum shmbus_previous {
	SHMBUS_PREVIOUS_NONE,
	SHMBUS_PREVIOUS_RELEASED,
	SHMBUS_PREVIOUS_DIED,
	SHMBUS_PREVIOUS_STOLEN
};

struct shmbus_grant {
	/* The fencing token: greater than that of every earlier grant of the name. */
	uint64_t token;
	enum shmbus_previous previous;
};

/* As in Web Locks, a name that starts with '-' is reserved: -EINVAL. */
int shmbus_lock_open(struct shmbus *bus, const char *name, struct shmbus_lock **lock);

/* Releases the lock if the handle holds it. NULL is ignored. */
void shmbus_lock_close(struct shmbus_lock *lock);

/*
 * Take the lock. If its holder dies, it passes on once that process can no longer act. `grant`
 * may be NULL. After an error the handle has no place in the queue: a cancel that meets a grant
 * hands the lock on.
 *   -EAGAIN     the timeout is 0, and there is a conflicting holder or any waiter
 *   -ETIMEDOUT  it was not granted in time; the error text names who was in the way
 *   -EDEADLK    this handle holds it already
 */
int shmbus_lock_acquire(struct shmbus_lock *lock, unsigned flags, int64_t timeout_ns,
			struct shmbus_grant *grant);

/*
 * End the hold. The handle can acquire again after either error.
 *   -ENOLCK  the lock was stolen during the hold; its new holder is not disturbed
 *   -EPERM   the handle does not hold it
 */
int shmbus_lock_release(struct shmbus_lock *lock);

/*
 * Keep holding until the timeout has passed, then return 0.
 *   -ENOLCK  the lock was stolen
 *   -EPERM   the handle does not hold it
 */
int shmbus_lock_hold(struct shmbus_lock *lock, int64_t timeout_ns);

/* End the handle's current wait, or else its next one. Safe from any thread or signal handler. */
void shmbus_lock_cancel(struct shmbus_lock *lock);

typedef int shmbus_locked_fn(void *context, const struct shmbus_grant *grant);

/*
 * Open, acquire, run `function`, release and close. Returns the function's result, an error of
 * shmbus_lock_acquire() if it did not run, or -ENOLCK if the lock was stolen while it ran. Closing
 * the bus waits for the function, which therefore must not do so itself.
 */
int shmbus_with_lock(struct shmbus *bus, const char *name, unsigned flags, int64_t timeout_ns,
		     shmbus_locked_fn *function, void *context);

/*
 * 0 if `token` is that of a current hold on the name, whoever's it is; otherwise -ENOLCK. It waits
 * for nobody, and works under SHMBUS_INSPECT.
 */
int shmbus_token_verify(struct shmbus *bus, const char *name, uint64_t token);

/* "none", "released", "died" or "stolen". */
const char *shmbus_previous_name(enum shmbus_previous previous);

#ifdef __cplusplus
}
#endif

#endif
