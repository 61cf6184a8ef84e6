#include "lock/wait.h"

#include "client/interruption.h"
#include "client/sleep.h"
#include "lock/links.h"
#include "os/spin.h"

/* The first waiter spins this long, which is about what a sleep and a wake-up would cost. */
#define SPIN_SPAN (5 * MICROSECOND)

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
	    (!links_find_holder(lock->view, &blocker) &&
	     (queue_find_blocker(lock->view, 0, true, &blocker) < 0 || !blocker.seat)))
		return fail_literal(code, "the lock was not available");
	return fail(code, "lock \"%s\" is held by %s", name,
		    client_describe(self, blocker.client, who));
}

static void await_fence(struct wait *wait, uint64_t dying, struct watch bell)
{
	struct client *self = wait->lock->view.self;
	int64_t until = deadline_step(&wait->deadline, wait->fence_poll);
	struct process process;
	enum exit_news news;

	if (!client_process(self, dying, &process))
		return;
	news = process_await_exit(&self->process, &process, until);
	if (news == EXIT_SEEN)
		client_reap_exited(self, dying);
	else if (news == EXIT_NOT_AWAITED)
		handle_sleep(&wait->lock->handle, bell, 0, until);
	wait->fence_poll = MIN(wait->fence_poll * 2, FENCE_POLL_MAX);
}

/*
 * A lock that settling leaves at `stamp` has someone in the waiter's way, or the waiter would spin.
 * That one may have died since, but then settling again clears it away.
 */
static int check_progress(struct lock_view lock, uint64_t stamp, const struct blocker *blocker)
{
	int rc = 0;

	if (blocker->seat) {
		if (!queue_is_abandoned(lock.self, blocker->client, blocker->status))
			return 0;
		rc = queue_settle(lock);
	}
	if (rc == 0 && lock_peek(lock).stamp == stamp)
		return fail_damaged("a lock's requests do not match its state");
	return rc;
}

static int walk_to_blocker(struct shmbus_lock *lock, uint64_t status, struct blocker *blocker)
{
	uint64_t stamp = lock_peek(lock->view).stamp;
	int rc = queue_settle(lock->view);

	if (rc == 0)
		rc = queue_find_blocker(lock->view, status_stamp(status),
					wants_exclusive(lock->seat), blocker);
	if (rc < 0 || load(&lock->seat->status) != status)
		return rc;
	return check_progress(lock->view, stamp, blocker);
}

int wait_find_blocker(struct shmbus_lock *lock, uint64_t status, struct blocker *blocker)
{
	int rc = 0;

	*blocker = (struct blocker){};
	if (load(&lock->seat->status) != status)
		return 0;
	/* The seat named that one before a barrier: the commit of its joining, or the one below. */
	if (links_find_blocker(lock->view, lock->seat, status, blocker))
		return 0;
	if (!links_find_blocking_holder(lock->view, lock->seat, status, blocker))
		rc = walk_to_blocker(lock, status, blocker);
	if (blocker->seat) {
		store32(&lock->seat->blocker, (uint32_t)lock_seat_line(lock->view, blocker->seat));
		full_fence(); /* wake:A, in queue.c */
	}
	return rc;
}

bool wait_is_blocked(struct shmbus_lock *lock, uint64_t status, const struct blocker *blocker)
{
	struct lock_state state;

	return blocker->seat && lock_read(lock->view, &state) == 0 &&
	       load(&lock->seat->status) == status &&
	       load(&blocker->seat->status) == blocker->status &&
	       lock_is_active(lock->view, state, blocker->status) &&
	       !queue_is_abandoned(lock->view.self, blocker->client, blocker->status);
}

int wait_read_grant(struct shmbus_lock *lock, struct shmbus_grant *grant)
{
	uint64_t news = load(&lock->seat->news);

	if (load(&lock->seat->status) != lock_status(status_stamp(news), LOCK_HELD))
		return fail_damaged("this client's lock request was ended by another");
	*grant = (struct shmbus_grant){ status_stamp(news), status_phase(news) };
	return 0;
}

void wait_hand_on(struct shmbus_lock *lock, struct shmbus_grant grant)
{
	queue_end(lock->view, lock->seat, lock_status(grant.token, LOCK_HELD), grant.previous);
}

void wait_withdraw(struct shmbus_lock *lock, uint64_t status)
{
	struct shmbus_grant grant;

	if (queue_end(lock->view, lock->seat, status, SHMBUS_PREVIOUS_NONE) == -ESTALE &&
	    wait_read_grant(lock, &grant) == 0)
		wait_hand_on(lock, grant);
}

static int sleep_once(struct wait *wait)
{
	struct shmbus_lock *lock = wait->lock;
	struct blocker blocker;
	struct watch bell;
	int rc = wait_find_blocker(lock, wait->status, &blocker);

	if (rc < 0 || !is_waiting(wait))
		return rc;
	bell = bell_arm(&lock->seat->seat.bell);
	if (!wait_is_blocked(lock, wait->status, &blocker))
		return 0;
	if (client_is_alive(lock->view.self, blocker.client))
		handle_sleep(&lock->handle, bell, blocker.client,
			     deadline_step(&wait->deadline, interruption_span()));
	else if (status_phase(blocker.status) == LOCK_HELD)
		await_fence(wait, blocker.client, bell);
	return 0;
}

int wait_for_grant(struct shmbus_lock *lock, uint64_t status, int64_t timeout,
		   struct shmbus_grant *grant)
{
	struct wait wait = { lock, status, { .timeout = timeout }, FENCE_POLL_MIN };
	struct spin spin = { .span = MIN(SPIN_SPAN, timeout) };
	int rc = 0;

	if ((unsigned)lock_peek(lock->view).waiters == 1)
		while (is_waiting(&wait) && spin_turn(&spin))
			;
	while (rc == 0 && is_waiting(&wait)) {
		rc = handle_may_wait(&lock->handle, &wait.deadline);
		if (rc == 0)
			rc = sleep_once(&wait);
		if (rc == 0 && is_waiting(&wait))
			rc = interruption_check();
	}
	/* However short the timeout, a dead holder is no reason to refuse. */
	if (rc == -ETIMEDOUT &&
	    (links_show_barred(lock->view, wants_exclusive(lock->seat)) ||
	     queue_settle(lock->view) == 0) &&
	    !is_waiting(&wait))
		rc = 0;
	if (rc == 0 && handle_take_cancel(&lock->handle))
		rc = fail_cancelled();
	if (rc == 0)
		return wait_read_grant(lock, grant);
	wait_withdraw(lock, status);
	return rc == -ETIMEDOUT ? lock_refusal(lock, rc) : rc;
}
