/* Running a function under a lock. */
#include "lock/lock.h"

/* In one call on the handle, so that closing the bus waits for the function before it releases. */
static int run(struct shmbus_lock *lock, unsigned flags, int64_t timeout,
	       shmbus_locked_fn *function, void *context)
{
	struct shmbus_grant grant;
	int result, rc = lock_acquire(lock, flags, timeout, &grant);

	if (rc < 0)
		return rc;
	result = function(context, &grant);
	rc = lock_release(lock);
	return rc < 0 ? rc : result;
}

int shmbus_with_lock(struct shmbus *bus, const char *name, unsigned flags, int64_t timeout_ns,
		     shmbus_locked_fn *function, void *context)
{
	struct shmbus_lock *lock;
	int rc = function ? shmbus_lock_open(bus, name, &lock) : fail_null("the function");

	if (rc < 0)
		return rc;
	rc = HANDLE_CALL(lock, timeout_ns, run(lock, flags, timeout_ns, function, context));
	shmbus_lock_close(lock);
	return rc;
}
