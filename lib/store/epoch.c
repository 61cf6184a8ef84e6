/*
 * An epoch is an item of the store with no value, and an intention is its version. So a write's
 * condition is checked in the state that the write follows. A function runs under a lock instead,
 * which beginning takes too.
 */
#include "lock/lock.h"
#include "segment/hash.h"
#include "store/store.h"

#include <inttypes.h>
#include <stdio.h>

/* The wait is cut into steps, since a cancel comes to the store's handle and not to the lock's. */
#define CANCEL_POLL (50 * MILLISECOND)

static int await_lock(struct shmbus_store *store, struct shmbus_lock *lock,
		      struct deadline *deadline)
{
	for (int64_t step = 0;; step = MIN(deadline_left(deadline), CANCEL_POLL)) {
		int rc = shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, step, NULL), may_wait;

		if (!is_timeout(rc))
			return rc;
		may_wait = handle_may_wait(&store->channel.handle, deadline);
		if (may_wait < 0)
			return may_wait;
	}
}

/* The caller closes *lock, also after an error. */
static int lock_epoch(struct shmbus_store *store, const char *epoch, struct deadline *deadline,
		      struct shmbus_lock **lock)
{
	char name[SHMBUS_NAME_MAX + 1];
	int rc = name_validate(epoch);

	*lock = NULL;
	if (rc < 0)
		return rc;
	/* The hash keeps apart names that are cut short. */
	if ((size_t)snprintf(name, sizeof(name), "-epoch:%s", epoch) >= sizeof(name))
		snprintf(name, sizeof(name), "-epoch~%016" PRIx64 ":%.400s", hash_text(epoch, 0),
			 epoch);
	rc = lock_open_reserved(store->channel.handle.bus, name, lock);
	return rc < 0 ? rc : await_lock(store, *lock, deadline);
}

static int begin(struct shmbus_store *store, const char *epoch, int64_t timeout,
		 uint64_t *intention)
{
	struct write write = {
		.kind = CHANGE_SET, .key = epoch, .is_epoch = true, .value.data = ""
	};
	struct deadline deadline = { .timeout = timeout };
	struct shmbus_lock *lock = NULL;
	int rc = intention ? lock_epoch(store, epoch, &deadline, &lock)
			   : fail_null("the place for the intention");

	if (rc == 0)
		rc = store_write(store, &write, deadline_left(&deadline), intention);
	shmbus_lock_close(lock);
	return rc;
}

static int end(struct shmbus_store *store, const char *epoch, uint64_t intention, int64_t timeout)
{
	struct write write = { .kind = CHANGE_DELETE,
			       .key = epoch,
			       .is_epoch = true,
			       .value.data = "",
			       .condition = { .flags = SHMBUS_IF_VERSION, .version = intention } };
	int rc = store_write(store, &write, timeout, NULL);

	return rc == -ESTALE ? 0 : rc;
}

static int lock_if_newest(struct shmbus_store *store, const char *epoch, uint64_t intention,
			  int64_t timeout, struct shmbus_lock **lock)
{
	struct deadline deadline = { .timeout = timeout };
	int rc = lock_epoch(store, epoch, &deadline, lock);

	return rc < 0 ? rc
		      : store_count_discard(store, store_check_intention(store, epoch, intention));
}

int shmbus_epoch_begin(struct shmbus_store *store, const char *epoch, int64_t timeout_ns,
		       uint64_t *intention)
{
	return HANDLE_CALL(store, timeout_ns, begin(store, epoch, timeout_ns, intention));
}

int shmbus_epoch_get(struct shmbus_store *store, const char *epoch, uint64_t *intention)
{
	int rc = intention ? HANDLE_CALL(store, 0, store_find_intention(store, epoch, intention))
			   : fail_null("the place for the intention");

	return rc == -ENOENT ? fail(rc, "epoch \"%s\" has no intention", epoch) : rc;
}

int shmbus_epoch_apply(struct shmbus_store *store, const char *epoch, uint64_t intention,
		       int64_t timeout_ns, int (*function)(void *context), void *context)
{
	struct shmbus_lock *lock = NULL;
	struct handle running;
	/* A handle of its own keeps the bus, and so the lock, from being closed under the function.
	 */
	int rc = store && function ? handle_borrow(&running, store->channel.handle.bus)
				   : fail_null("the store or the function");

	if (rc < 0)
		return rc;
	rc = HANDLE_CALL(store, timeout_ns,
			 lock_if_newest(store, epoch, intention, timeout_ns, &lock));
	if (rc == 0)
		rc = function(context);
	shmbus_lock_close(lock);
	return handle_return(&running, rc);
}

int shmbus_epoch_end(struct shmbus_store *store, const char *epoch, uint64_t intention,
		     int64_t timeout_ns)
{
	return HANDLE_CALL(store, timeout_ns, end(store, epoch, intention, timeout_ns));
}
