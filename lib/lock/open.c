/* Opening and closing a lock handle. */
#include "lock/lock.h"
#include "lock/table.h"

#include <stdlib.h>

bool lock_detach(struct handle *handle, bool closing)
{
	struct shmbus_lock *lock = caa_container_of(handle, struct shmbus_lock, handle);

	(void)closing;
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
		*lock = (struct shmbus_lock){ .view = { &bus->client, place.entry },
					      .seat = (struct lock_seat *)place.seat,
					      .signal = lock_table_signal(&bus->client, name) };
		handle_register(&lock->handle, bus, detach);
	}
	pthread_mutex_unlock(&bus->mutex);
	return rc;
}

static int open_any(struct shmbus *bus, const char *name, size_t size, handle_detach_fn *detach,
		    struct shmbus_lock **opened)
{
	struct shmbus_lock *lock = calloc(1, size);
	int rc = lock ? attach(bus, name, detach, lock) : fail_no_memory();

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
