#include "harness.h"
#include "locks.h"

#include <stdlib.h>

struct handle {
	struct shmbus *bus;
	struct shmbus_lock *lock, *other;
};

static struct handle *new_handle(void)
{
	struct handle *handle = calloc(1, sizeof(*handle));

	require(handle, "out of memory");
	return handle;
}

static void *open_bus_only(void)
{
	struct handle *handle = new_handle();

	handle->bus = open_scratch_bus();
	return handle;
}

static void *open_lock(void)
{
	struct handle *handle = open_bus_only();

	must(shmbus_lock_open(handle->bus, "lock", &handle->lock));
	return handle;
}

static void acquire(struct handle *handle, unsigned mode)
{
	struct shmbus_grant grant;
	int rc = shmbus_lock_acquire(handle->lock, mode, SHMBUS_FOREVER, &grant);

	if (rc < 0)
		must(rc);
}

static void lock_exclusive(void *handle)
{
	acquire(handle, SHMBUS_EXCLUSIVE);
}

static void lock_shared(void *handle)
{
	acquire(handle, SHMBUS_SHARED);
}

static void unlock(void *handle)
{
	int rc = shmbus_lock_release(((struct handle *)handle)->lock);

	if (rc < 0)
		must(rc);
}

static void *open_two_locks(void)
{
	struct handle *handle = open_lock();

	must(shmbus_lock_open(handle->bus, "lock", &handle->other));
	return handle;
}

static void lock_in_turn(void *context)
{
	struct handle *handle = context;

	*handle = (struct handle){ handle->bus, handle->other, handle->lock };
	acquire(handle, SHMBUS_EXCLUSIVE);
}

static void lock_by_name(void *context)
{
	struct handle *handle = context;

	must(shmbus_lock_open(handle->bus, "lock", &handle->lock));
	acquire(handle, SHMBUS_EXCLUSIVE);
}

static void unlock_by_name(void *context)
{
	struct handle *handle = context;

	shmbus_lock_close(handle->lock);
	handle->lock = NULL;
}

static void close_lock(void *handle)
{
	unlock_by_name(handle);
	shmbus_lock_close(((struct handle *)handle)->other);
	shmbus_close(((struct handle *)handle)->bus);
	free(handle);
}

const struct locker shmbus_locker = {
	"shmbus", open_lock, lock_exclusive, unlock, close_lock, NULL
};
const struct locker shmbus_shared_locker = { "shmbus", open_lock,  lock_shared,
					     unlock,   close_lock, NULL };
const struct locker shmbus_by_name_locker = { "shmbus",       open_bus_only, lock_by_name,
					      unlock_by_name, close_lock,    NULL };
const struct locker shmbus_in_turn_locker = { "shmbus", open_two_locks, lock_in_turn,
					      unlock,   close_lock,     NULL };
