#include "lock/lock.h"

#include "client/sleep.h"
#include "lock/links.h"
#include "lock/wait.h"

/* lock_read(), with no call when the latest change is this seat's own and has been applied. */
static ALWAYS_INLINE int read_state(struct shmbus_lock *lock, struct lock_state *state)
{
	*state = lock_peek(lock->view);
	/* No two changes have the same stamp, so this can match no other seat's. */
	if (likely(status_stamp(load(&lock->seat->status)) == state->stamp))
		return 0;
	return lock_apply(lock->view, *state);
}

static ALWAYS_INLINE struct shmbus_grant grant_of(struct lock_state state)
{
	return (struct shmbus_grant){ state.stamp, (enum shmbus_previous)state.previous };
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
	*grant = grant_of(next);
	return 0;
}

/* How every request begins. True if the lock was still free as this handle left it, and is held. */
static ALWAYS_INLINE bool wish_and_retake(struct shmbus_lock *lock, unsigned flags, uint64_t wish,
					  struct shmbus_grant *grant)
{
	bool exclusive = flags != SHMBUS_SHARED;
	uint64_t left_at = lock->left_at, token = left_at + 1;

	store(&lock->seat->wish, wish_now(wish | (exclusive ? WISH_EXCLUSIVE : 0)));
	lock->left_at = token | RETAKEN | (exclusive ? RETAKEN_EXCLUSIVE : 0);
	/* It can also be that of a retaken hold, if that was handed on unused. */
	if (unlikely(!left_at || left_at >= LOCK_STAMP_MAX ||
		     !lock_commit_stamp(lock->view, left_at, lock->left_at))) {
		lock->left_at = 0;
		return false;
	}
	store(&lock->seat->status, lock_status(token, LOCK_HELD));
	*grant = (struct shmbus_grant){ token, SHMBUS_PREVIOUS_RELEASED };
	return true;
}

static ALWAYS_INLINE bool release_retaken(struct shmbus_lock *lock, uint64_t token)
{
	if (unlikely(!(lock->left_at & RETAKEN) ||
		     !lock_commit_stamp(lock->view, lock->left_at, token + 1)))
		return false;
	lock->left_at = token + 1;
	store(&lock->seat->status, lock_status(token + 1, LOCK_IDLE));
	return true;
}

static OUT_OF_LINE int take_if_holders_died(struct shmbus_lock *lock, bool exclusive,
					    struct shmbus_grant *grant)
{
	struct lock_state now;
	int rc = links_show_barred(lock->view, exclusive) ? -EAGAIN : queue_settle(lock->view);

	if (rc == 0)
		rc = take_if_free(lock, exclusive, &now, grant);
	return rc == -EAGAIN ? lock_refusal(lock, rc) : rc;
}

static OUT_OF_LINE int take_or_queue(struct shmbus_lock *lock, bool exclusive,
				     struct shmbus_grant *grant, uint64_t *status)
{
	struct lock_state now, next;
	struct lock_seat *ahead;

	do {
		int rc = take_if_free(lock, exclusive, &now, grant);

		if (rc != -EAGAIN)
			return rc;
		ahead = links_prepare(lock->view, now, lock->seat);
		next = lock_change(lock->view, now, lock->seat, LOCK_WAITING);
		next.waiters++;
	} while (!lock_commit(lock->view, now, next));
	*status = lock_status(next.stamp, LOCK_WAITING);
	links_joined(lock->view, lock->seat, ahead);
	return lock_apply(lock->view, next);
}

static OUT_OF_LINE int steal(struct shmbus_lock *lock, struct shmbus_grant *grant)
{
	struct lock_state now, next;
	/* So that a holder that is gone is reported as dead, not as robbed. */
	int rc = queue_settle(lock->view);

	do {
		if (rc == 0)
			rc = lock_read(lock->view, &now);
		if (rc != 0)
			return rc;
		next = lock_with_grant(lock->view, now, lock->seat, true);
		next.phase = LOCK_THEFT;
		next.holders = 1;
		if (now.holders)
			next.previous = SHMBUS_PREVIOUS_STOLEN;
	} while (!lock_commit(lock->view, now, next));
	*grant = grant_of(next);
	rc = lock_apply(lock->view, next);
	queue_wake_all(lock->view);
	futex_bump(lock->signal);
	return rc;
}

int lock_check_idle(struct shmbus_lock *lock, unsigned flags)
{
	if (flags & ~(SHMBUS_EXCLUSIVE | SHMBUS_SHARED | SHMBUS_STEAL))
		return fail(-EINVAL, "unknown lock flags in %#x", flags);
	if (flags & SHMBUS_SHARED && flags != SHMBUS_SHARED)
		return fail(-EINVAL, "SHMBUS_SHARED cannot be combined with %s",
			    flags & SHMBUS_STEAL ? "SHMBUS_STEAL" : "SHMBUS_EXCLUSIVE");
	if (load32(&lock->requested) && request_is_open(lock))
		return fail_literal(-EDEADLK, "this handle has a request already");
	if (lock->token)
		return fail_literal(-EDEADLK, "this handle holds the lock already; release it, or "
					      "open another handle");
	if (load32(&lock->requested))
		request_drop(lock);
	return 0;
}

static ALWAYS_INLINE int ask_anew(struct shmbus_lock *lock, unsigned flags, int64_t timeout,
				  struct shmbus_grant *grant, uint64_t *status)
{
	bool exclusive = flags != SHMBUS_SHARED;
	struct lock_state now;
	int rc;

	if (unlikely(flags & SHMBUS_STEAL))
		return steal(lock, grant);
	rc = take_if_free(lock, exclusive, &now, grant);
	if (likely(rc != -EAGAIN))
		return rc;
	return timeout ? take_or_queue(lock, exclusive, grant, status)
		       : take_if_holders_died(lock, exclusive, grant);
}

int lock_ask(struct shmbus_lock *lock, unsigned flags, int64_t timeout, struct shmbus_grant *grant,
	     uint64_t *status)
{
	*status = 0;
	return wish_and_retake(lock, flags, WISH_ORDERED, grant)
		       ? 0
		       : ask_anew(lock, flags, timeout, grant, status);
}

static ALWAYS_INLINE int accept_grant(struct shmbus_lock *lock, struct shmbus_grant grant,
				      struct shmbus_grant *told)
{
	lock->token = grant.token;
	if (told)
		*told = grant;
	return 0;
}

static ALWAYS_INLINE int acquire_anew(struct shmbus_lock *lock, unsigned flags, int64_t timeout,
				      struct shmbus_grant *told)
{
	struct shmbus_grant grant = {};
	uint64_t status = 0;
	int rc = ask_anew(lock, flags, timeout, &grant, &status);

	if (unlikely(rc == 0 && status))
		rc = wait_for_grant(lock, status, timeout, &grant);
	return unlikely(rc < 0) ? rc : accept_grant(lock, grant, told);
}

static ALWAYS_INLINE int acquire(struct shmbus_lock *lock, unsigned flags, int64_t timeout,
				 struct shmbus_grant *told)
{
	struct shmbus_grant grant;

	if (unlikely(load32(&lock->requested) || lock->token || flags > SHMBUS_SHARED)) {
		int rc = lock_check_idle(lock, flags);

		if (rc < 0)
			return rc;
	}
	return likely(wish_and_retake(lock, flags, 0, &grant))
		       ? accept_grant(lock, grant, told)
		       : acquire_anew(lock, flags, timeout, told);
}

static int not_held(void)
{
	return fail_literal(-EPERM, "this handle does not hold the lock");
}

static int robbed(void)
{
	return fail_literal(-ENOLCK, "the lock was stolen");
}

static ALWAYS_INLINE int end_hold(struct shmbus_lock *lock, uint64_t token)
{
	struct lock_state now, next;

	lock->left_at = 0;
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
	if (unlikely(next.waiters))
		return queue_pass_on(lock->view, lock->seat);
	if (!next.holders && next.previous == SHMBUS_PREVIOUS_RELEASED)
		lock->left_at = next.stamp;
	return 0;
}

static ALWAYS_INLINE int release(struct shmbus_lock *lock)
{
	uint64_t token;

	if (unlikely(load32(&lock->requested)) && request_drop(lock))
		return 0;
	token = lock->token;
	if (unlikely(!token))
		return not_held();
	lock->token = 0;
	return likely(release_retaken(lock, token)) ? 0 : end_hold(lock, token);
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
	return lock_was_stolen(lock->view, lock->token) ? robbed() : 0;
}

int lock_hold(struct shmbus_lock *lock, int64_t timeout)
{
	struct deadline deadline = { .timeout = timeout };

	for (;;) {
		struct watch bell = bell_arm(&lock->seat->seat.bell);
		int rc = lock_confirm(lock);

		if (rc == 0)
			rc = handle_may_wait(&lock->handle, &deadline);
		if (rc < 0)
			return is_timeout(rc) ? 0 : rc;
		handle_sleep(&lock->handle, bell, 0, deadline_step(&deadline, BACKSTOP));
	}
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
	if (lock && load32(&lock->requested)) /* cancel:B, in request.c */
		source_poke(lock->handle.bus, &lock->seat->seat);
}

const char *shmbus_previous_name(enum shmbus_previous previous)
{
	static const char *const names[] = { "none", "released", "died", "stolen" };

	return (size_t)previous < CAA_ARRAY_SIZE(names) ? names[previous] : "unknown";
}
