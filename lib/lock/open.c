/* Opening and closing a lock handle. */
#include "lock/lock.h"
#include "lock/table.h"

#include <stdlib.h>
#include <string.h>

bool lock_detach(struct handle *handle, bool)
{
	struct shmbus_lock *lock = caa_container_of(handle, struct shmbus_lock, handle);

	if (load32(&lock->requested) || lock->token)
		lock_release(lock);
	seat_leave(&lock->seat->seat);
	return true;
}

static int attach(struct shmbus *bus, const char *name, handle_detach_fn *detach,
		  struct shmbus_lock *lock)
{
	struct name_place place;
	int rc = bus_lock_as_client(bus);

	if (rc < 0)
		return rc;
	rc = lock_table_open(&bus->client, name, &place);
	if (rc == 0) {
		/* The request is set when one is made. */
		lock->view = (struct lock_view){ &bus->client, place.entry };
		lock->seat = (struct lock_seat *)place.seat;
		lock->signal = lock_table_signal(&bus->client, place.hash);
		lock->token = lock->left_at = 0;
		lock->requested = false;
		handle_register(&lock->handle, bus, detach);
	}
	pthread_mutex_unlock(&bus->mutex);
	return rc;
}

static int open_any(struct shmbus *bus, const char *name, size_t size, handle_detach_fn *detach,
		    struct shmbus_lock **opened)
{
	/* calloc() would pass glibc's per-thread cache by, which adds a tenth to a lock by name. */
	struct shmbus_lock *lock = malloc(size);
	int rc;

	if (!lock)
		return fail_no_memory();
	memset(lock + 1, 0, size - sizeof(*lock));
	rc = attach(bus, name, detach, lock);
	if (rc < 0)
		free(lock);
	else
		*opened = lock;
	return rc;
}

int lock_open(struct shmbus *bus, const char *name, size_t size, handle_detach_fn *detach,
	      struct shmbus_lock **opened)
{
	int rc = name_validate(name);

	*opened = NULL;
	if (rc < 0)
		return rc;
	if (name[0] == '-')
		return fail(-EINVAL, "lock names that start with '-' are reserved: \"%s\"", name);
	return open_any(bus, name, size, detach, opened);
}

int lock_open_reserved(struct shmbus *bus, const char *name, struct shmbus_lock **opened)
{
	return open_any(bus, name, sizeof(**opened), lock_detach, opened);
}

int shmbus_lock_open(struct shmbus *bus, const char *name, struct shmbus_lock **lock)
{
	return lock ? lock_open(bus, name, sizeof(**lock), lock_detach, lock)
		    : fail_null("the place for the lock");
}

void shmbus_lock_close(struct shmbus_lock *lock)
{
	if (lock)
		handle_close(&lock->handle);
	free(lock);
}
