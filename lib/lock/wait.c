#include "lock/wait.h"

#include "lock/queue.h"
#include "os/spin.h"

/* The first waiter spins this long, which is about what a sleep and a wake-up would cost. */
#define SPIN_SPAN (5 * MICROSECOND)
/* The kernel cannot be asked to wake us when a fence opens, so it is polled with backoff. */
#define FENCE_POLL_MIN (20 * MICROSECOND)
#define FENCE_POLL_MAX (50 * MILLISECOND)

struct wait {
	struct shmbus_lock *lock;
	uint64_t status;
	struct deadline deadline;
	int64_t fence_poll;
};

static bool is_waiting(const struct wait *wait)
{
	return load(&wait->lock->seat->status) == wait->status; /* grant:B */
}

int lock_refusal(struct shmbus_lock *lock, int code)
{
	char name[SHMBUS_NAME_MAX + 1], who[CLIENT_DESCRIPTION_MAX];
	struct client *self = lock->view.self;
	struct blocker blocker;

	/* Nobody waits ahead of place 0, so this finds a holder. */
	if (name_read(self, &lock->view.entry->name, name) < 0 ||
	    queue_find_blocker(lock->view, 0, true, &blocker) < 0 || !blocker.seat)
		return fail_literal(code, "the lock was not available");
	return fail(code, "lock \"%s\" is held by %s", name,
		    client_describe(self, blocker.client, who));
}

static void await_fence(struct wait *wait, uint64_t dying, struct watch bell)
{
	struct client *self = wait->lock->view.self;
	int64_t until = deadline_step(&wait->deadline, wait->fence_poll);
	struct process process;

	if (!client_process(self, dying, &process))
		return;
	if (!process_await_exit(&self->process, &process, until))
		handle_sleep(&wait->lock->handle, bell, 0, until);
	wait->fence_poll = MIN(wait->fence_poll * 2, FENCE_POLL_MAX);
}

static int sleep_once(struct wait *wait)
{
	struct shmbus_lock *lock = wait->lock;
	struct client *self = lock->view.self;
	uint64_t stamp = lock_peek(lock->view).stamp;
	struct lock_state state;
	struct blocker blocker;
	struct watch bell;
	int rc = queue_settle(lock->view);

	if (rc == 0)
		rc = queue_find_blocker(lock->view, status_stamp(wait->status),
					load32(&lock->seat->exclusive), &blocker);
	if (rc < 0 || !is_waiting(wait))
		return rc;
	if (!blocker.seat)
		return lock_peek(lock->view).stamp != stamp
			       ? 0
			       : fail_damaged("a lock counts a holder that it does not have");
	store(&lock->seat->blocker, segment_offset(&self->segment, blocker.seat));
	bell = bell_arm(&lock->seat->bell); /* wake:A, in queue.c */
	rc = lock_read(lock->view, &state);
	if (rc < 0 || !is_waiting(wait) || load(&blocker.seat->status) != blocker.status ||
	    !lock_is_active(lock->view, state, blocker.status))
		return rc;
	if (client_is_alive(self, blocker.client))
		handle_sleep(&lock->handle, bell, blocker.client,
			     deadline_step(&wait->deadline, BACKSTOP));
	else if (status_phase(blocker.status) == LOCK_HELD)
		await_fence(wait, blocker.client, bell);
	return 0;
}

/* A grant that lands first stands. */
static int give_up(struct wait *wait, int reason)
{
	struct shmbus_lock *lock = wait->lock;
	int rc = queue_end(lock->view, lock->seat, wait->status, SHMBUS_PREVIOUS_NONE);

	if (rc == -ESTALE) {
		if (reason == -ECANCELED)
			handle_cancel(&lock->handle); /* keep it for the next wait */
		return 0;
	}
	return reason == -ETIMEDOUT ? lock_refusal(lock, reason) : reason;
}

int lock_await_grant(struct shmbus_lock *lock, uint64_t status, int64_t timeout)
{
	struct wait wait = { lock, status, { .timeout = timeout }, FENCE_POLL_MIN };
	struct spin spin = { .span = MIN(SPIN_SPAN, timeout) };
	int rc = 0;

	if (lock_peek(lock->view).waiters == 1)
		while (is_waiting(&wait) && spin_turn(&spin))
			;
	while (rc == 0 && is_waiting(&wait)) {
		rc = handle_may_wait(&lock->handle, &wait.deadline);
		if (rc == 0)
			rc = sleep_once(&wait);
	}
	/* However short the timeout, a dead holder is no reason to refuse. */
	if (rc == -ETIMEDOUT)
		queue_settle(lock->view);
	if (rc < 0)
		rc = give_up(&wait, rc);
	if (rc == 0 && status_phase(load(&lock->seat->status)) != LOCK_HELD)
		return fail_damaged("this client's lock request was ended by another");
	return rc;
}
