#include "lock/lock.h"

#include "lock/queue.h"
#include "lock/table.h"
#include "lock/wait.h"

#include <stdlib.h>

/* lock_read(), with no call when the latest change is this seat's own and has been applied. */
static ALWAYS_INLINE int read_state(struct shmbus_lock *lock, struct lock_state *state)
{
	*state = lock_peek(lock->view);
	/* No two changes have the same stamp, so this can match no other seat's. */
	if (likely(status_stamp(load(&lock->seat->status)) == state->stamp))
		return 0;
	return lock_apply(lock->view, *state);
}

static ALWAYS_INLINE void record_grant(struct shmbus_lock *lock, uint64_t token, unsigned previous,
				       struct shmbus_grant *grant)
{
	lock->token = token;
	if (grant)
		*grant = (struct shmbus_grant){ token, (enum shmbus_previous)previous };
}

/* Take the lock if it can be had at this instant. -EAGAIN leaves the state in *now. */
static ALWAYS_INLINE int take_if_free(struct shmbus_lock *lock, bool exclusive,
				      struct lock_state *now, struct shmbus_grant *grant)
{
	struct lock_state next;

	do {
		int rc = read_state(lock, now);

		if (unlikely(rc < 0))
			return rc;
		if (unlikely(now->waiters || !lock_fits(*now, exclusive)))
			return -EAGAIN;
		next = lock_with_grant(lock->view, *now, lock->seat, exclusive);
	} while (unlikely(!lock_commit(lock->view, *now, next)));
	/* A plain store is enough: only its owner makes the next change to a live holder's seat. */
	store(&lock->seat->status, lock_status(next.stamp, LOCK_HELD));
	record_grant(lock, next.stamp, next.previous, grant);
	return 0;
}

static OUT_OF_LINE int take_if_holders_died(struct shmbus_lock *lock, bool exclusive,
					    struct shmbus_grant *grant)
{
	struct lock_state now;
	int rc = queue_settle(lock->view);

	if (rc == 0)
		rc = take_if_free(lock, exclusive, &now, grant);
	return rc == -EAGAIN ? lock_refusal(lock, rc) : rc;
}

static OUT_OF_LINE int take_in_turn(struct shmbus_lock *lock, bool exclusive, int64_t timeout,
				    struct shmbus_grant *grant)
{
	struct lock_state now, next;
	uint64_t news;
	int rc;

	do {
		rc = take_if_free(lock, exclusive, &now, grant);
		if (rc != -EAGAIN)
			return rc;
		next = lock_change(lock->view, now, lock->seat, LOCK_WAITING);
		next.waiters++;
	} while (!lock_commit(lock->view, now, next));
	rc = lock_apply(lock->view, next);
	if (rc == 0)
		rc = lock_await_grant(lock, lock_status(next.stamp, LOCK_WAITING), timeout);
	if (rc < 0)
		return rc;
	news = load(&lock->seat->news);
	record_grant(lock, status_stamp(news), status_phase(news), grant);
	return 0;
}

static OUT_OF_LINE int steal(struct shmbus_lock *lock, struct shmbus_grant *grant)
{
	struct lock_state now, next;
	/* So that a holder that is gone is reported as dead, not as robbed. */
	int rc = queue_settle(lock->view);

	do {
		if (rc == 0)
			rc = lock_read(lock->view, &now);
		if (rc < 0)
			return rc;
		next = lock_with_grant(lock->view, now, lock->seat, true);
		next.phase = LOCK_THEFT;
		next.holders = 1;
		if (now.holders)
			next.previous = SHMBUS_PREVIOUS_STOLEN;
	} while (!lock_commit(lock->view, now, next));
	record_grant(lock, next.stamp, next.previous, grant);
	rc = lock_apply(lock->view, next);
	queue_wake_all(lock->view);
	lock_table_raise_signal(lock->signal);
	return rc;
}

static int refuse_flags(unsigned flags)
{
	if (flags & ~(SHMBUS_EXCLUSIVE | SHMBUS_SHARED | SHMBUS_STEAL))
		return fail(-EINVAL, "unknown lock flags in %#x", flags);
	return fail(-EINVAL, "SHMBUS_SHARED cannot be combined with %s",
		    flags & SHMBUS_STEAL ? "SHMBUS_STEAL" : "SHMBUS_EXCLUSIVE");
}

static ALWAYS_INLINE int acquire(struct shmbus_lock *lock, unsigned flags, int64_t timeout,
				 struct shmbus_grant *grant)
{
	bool exclusive = flags != SHMBUS_SHARED;
	struct lock_state now;
	int rc;

	if (unlikely(exclusive && flags & ~(SHMBUS_EXCLUSIVE | SHMBUS_STEAL)))
		return refuse_flags(flags);
	if (unlikely(lock->token))
		return fail_literal(-EDEADLK, "this handle holds the lock already; release it, or "
					      "open another handle");
	store32(&lock->seat->exclusive, exclusive);
	if (unlikely(flags & SHMBUS_STEAL))
		return steal(lock, grant);
	rc = take_if_free(lock, exclusive, &now, grant);
	if (likely(rc != -EAGAIN))
		return rc;
	return timeout ? take_in_turn(lock, exclusive, timeout, grant)
		       : take_if_holders_died(lock, exclusive, grant);
}

static int not_held(void)
{
	return fail_literal(-EPERM, "this handle does not hold the lock");
}

static int robbed(void)
{
	return fail_literal(-ENOLCK, "the lock was stolen");
}

static ALWAYS_INLINE int release(struct shmbus_lock *lock)
{
	uint64_t token = lock->token;
	struct lock_state now, next;

	if (unlikely(!token))
		return not_held();
	lock->token = 0;
	do {
		int rc = read_state(lock, &now);

		if (unlikely(rc < 0))
			return rc;
		if (unlikely(token < load(&lock->view.entry->stolen_at)))
			return robbed();
		next = lock_with_hold_ended(lock->view, now, lock->seat, SHMBUS_PREVIOUS_RELEASED);
	} while (unlikely(!lock_commit(lock->view, now, next)));
	/* Nobody but its owner changes an idle seat. */
	store(&lock->seat->status, lock_status(next.stamp, LOCK_IDLE));
	return likely(!next.waiters) ? 0 : queue_pass_on(lock->view, lock->seat);
}

int lock_acquire(struct shmbus_lock *lock, unsigned flags, int64_t timeout,
		 struct shmbus_grant *grant)
{
	return acquire(lock, flags, timeout, grant);
}

int lock_release(struct shmbus_lock *lock)
{
	return release(lock);
}

int lock_confirm(struct shmbus_lock *lock)
{
	if (!lock->token)
		return not_held();
	return lock->token < lock_stolen_at(lock->view, lock_peek(lock->view)) ? robbed() : 0;
}

int lock_hold(struct shmbus_lock *lock, int64_t timeout)
{
	struct deadline deadline = { .timeout = timeout };

	for (;;) {
		struct watch bell = bell_arm(&lock->seat->bell);
		int rc = lock_confirm(lock);

		if (rc == 0)
			rc = handle_may_wait(&lock->handle, &deadline);
		if (rc < 0)
			return is_timeout(rc) ? 0 : rc;
		handle_sleep(&lock->handle, bell, 0, deadline_step(&deadline, BACKSTOP));
	}
}

bool lock_detach(struct handle *handle, bool closing)
{
	struct shmbus_lock *lock = caa_container_of(handle, struct shmbus_lock, handle);

	(void)closing;
	if (lock->token)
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

int lock_open(struct shmbus *bus, const char *name, handle_detach_fn *detach,
	      struct shmbus_lock **opened)
{
	struct shmbus_lock *lock;
	int rc = name_validate(name);

	*opened = NULL;
	if (rc < 0)
		return rc;
	if (name[0] == '-')
		return fail(-EINVAL, "lock names that start with '-' are reserved: \"%s\"", name);
	lock = malloc(sizeof(*lock));
	rc = lock ? attach(bus, name, detach, lock) : fail_no_memory();
	if (rc < 0)
		free(lock);
	else
		*opened = lock;
	return rc;
}

int shmbus_lock_open(struct shmbus *bus, const char *name, struct shmbus_lock **lock)
{
	return lock ? lock_open(bus, name, lock_detach, lock) : fail_null("the place for the lock");
}

void shmbus_lock_close(struct shmbus_lock *lock)
{
	if (lock)
		handle_close(&lock->handle);
	free(lock);
}

int shmbus_lock_acquire(struct shmbus_lock *lock, unsigned flags, int64_t timeout_ns,
			struct shmbus_grant *grant)
{
	return HANDLE_CALL(lock, timeout_ns, acquire(lock, flags, timeout_ns, grant));
}

int shmbus_lock_release(struct shmbus_lock *lock)
{
	return HANDLE_CALL(lock, 0, release(lock));
}

int shmbus_lock_hold(struct shmbus_lock *lock, int64_t timeout_ns)
{
	return HANDLE_CALL(lock, timeout_ns, lock_hold(lock, timeout_ns));
}

void shmbus_lock_cancel(struct shmbus_lock *lock)
{
	handle_cancel((struct handle *)lock);
}

const char *shmbus_previous_name(enum shmbus_previous previous)
{
	static const char *const names[] = { "none", "released", "died", "stolen" };

	return (size_t)previous < CAA_ARRAY_SIZE(names) ? names[previous] : "unknown";
}
