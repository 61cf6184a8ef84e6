#include "pattern.h"
#include "worker.h"

#include <errno.h>
#include <sched.h>

#define VALUE_SIZE 1024

static const char *const names[LOCKS] = { "election", "first", "second", "stolen" };

void locks_open(struct worker *worker)
{
	REQUIRE(shmbus_election_open(worker->bus, names[ELECTION],
				     &worker->locks[ELECTION].election) == 0);
	REQUIRE(shmbus_election_watch(worker->locks[ELECTION].election, NULL) == 0);
	for (int i = ELECTION + 1; i < LOCKS; i++)
		REQUIRE(shmbus_lock_open(worker->bus, names[i], &worker->locks[i].handle) == 0);
}

void locks_close(struct worker *worker)
{
	for (int i = 0; i < LOCKS; i++) {
		shmbus_lock_close(worker->locks[i].handle);
		shmbus_election_close(worker->locks[i].election);
	}
}

void locks_note_leader(const struct shmbus_leader *leader)
{
	uint64_t value[VALUE_SIZE / 8];

	if (!leader->token)
		return;
	memcpy(value, leader->value, sizeof(value));
	REQUIRE(leader->size == VALUE_SIZE && has_pattern(value, VALUE_SIZE, value[0]));
	REQUIRE(value[0] - leader->token < 2);
	history_add(SAW_LEADER, ELECTION, leader->token, leader->client, 0);
}

static void take_grant(struct worker *worker, unsigned index, struct shmbus_grant grant)
{
	struct worker_lock *lock = &worker->locks[index];
	uint64_t value[VALUE_SIZE / 8];

	history_add(GRANTED, index, grant.token, grant.previous, 0);
	lock->state = HOLDING;
	lock->token = grant.token;
	REQUIRE(index == STOLEN_LOCK ||
		shmbus_token_verify(worker->bus, names[index], grant.token) == 0);
	for (unsigned i = lock->election ? roll(worker, 3) : 0; i-- > 0;) {
		fill_pattern(value, VALUE_SIZE, grant.token + i);
		REQUIRE(shmbus_announce(lock->election, value, VALUE_SIZE) == 0);
	}
}

static void let_go(struct worker *worker, unsigned index)
{
	struct worker_lock *lock = &worker->locks[index];
	int rc;

	history_add(RELEASING, index, 0, 0, 0);
	rc = lock->election ? shmbus_resign(lock->election, NULL, NULL)
			    : shmbus_lock_release(lock->handle);
	history_add(RELEASED, index, (uint64_t)rc, 0, 0);
	REQUIRE(rc == 0 || (rc == -ENOLCK && index == STOLEN_LOCK));
	lock->state = IDLE;
}

void locks_note(struct worker *worker, const struct shmbus_event *event)
{
	unsigned index = GPOINTER_TO_UINT(event->context);
	struct worker_lock *lock = &worker->locks[index];

	REQUIRE(lock->state == (event->type == SHMBUS_EVENT_STOLEN ? HOLDING : REQUESTED));
	if (event->type == SHMBUS_EVENT_GRANTED) {
		take_grant(worker, index, event->grant);
	} else if (event->type == SHMBUS_EVENT_STOLEN) {
		REQUIRE(shmbus_token_verify(worker->bus, names[index], lock->token) == -ENOLCK);
		let_go(worker, index);
	} else {
		REQUIRE(event->error == -ETIMEDOUT || event->error == -ECANCELED);
		lock->state = IDLE;
	}
}

static void ask(struct worker *worker, unsigned index)
{
	struct worker_lock *lock = &worker->locks[index];
	unsigned flags = lock->election || roll(worker, 2) ? SHMBUS_EXCLUSIVE : SHMBUS_SHARED;
	int64_t timeout = roll_timeout(worker);
	bool blocks = roll(worker, 2);
	void *context = GUINT_TO_POINTER(index);
	struct shmbus_grant grant = {};
	int rc;

	if (index == STOLEN_LOCK && roll(worker, 8) == 0)
		flags = SHMBUS_EXCLUSIVE | SHMBUS_STEAL;
	if (!blocks && roll(worker, 2))
		timeout = SHMBUS_FOREVER;
	history_add(ASKING, index, flags, 0, 0);
	if (lock->election)
		rc = blocks ? shmbus_campaign(lock->election, timeout, &grant)
			    : shmbus_election_request(lock->election, timeout, context);
	else
		rc = blocks ? shmbus_lock_acquire(lock->handle, flags, timeout, &grant)
			    : shmbus_lock_request(lock->handle, flags, timeout, context);
	REQUIRE(rc == 0 || rc == -EAGAIN || rc == -ETIMEDOUT || rc == -ECANCELED);
	if (rc == 0 && blocks) {
		take_grant(worker, index, grant);
	} else if (rc == 0) {
		history_add(QUEUED, index, 0, 0, 0);
		lock->state = REQUESTED;
	}
}

void locks_step(struct worker *worker)
{
	unsigned index = roll(worker, LOCKS), dice = roll(worker, 20);
	struct worker_lock *lock = &worker->locks[index];
	struct shmbus_leader leader;

	if (lock->state == IDLE) {
		ask(worker, index);
	} else if (lock->state == HOLDING || dice == 0) {
		let_go(worker, index);
		/* At once, so that the lock is sometimes still as it was left. */
		if (dice % 2)
			ask(worker, index);
	} else if (dice == 1) {
		shmbus_lock_cancel(lock->handle);
		shmbus_election_cancel(lock->election);
	} else if (shmbus_leader_get(worker->bus, names[ELECTION], &leader) == 0) {
		locks_note_leader(&leader);
	} else {
		/* Those ahead in the queue need a core more than this one does. */
		sched_yield();
	}
}
