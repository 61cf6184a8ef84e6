/* The candidate's side of an election: a lock, an announcement, and the order of the two. */
#include "leader/election.h"

#include "leader/announcement.h"

#include <stdlib.h>

static bool detach(struct handle *handle, bool closing)
{
	struct shmbus_election *election = (struct shmbus_election *)handle;

	if (election->follower)
		source_remove(&election->follower->source);
	if (load32(&election->lock.requested))
		request_drop(&election->lock);
	if (election->lock.token)
		announcement_retract(&election->lock);
	return lock_detach(handle, closing);
}

static int check_value(const void *value, size_t size)
{
	if (size > SHMBUS_VALUE_MAX)
		return fail(-EMSGSIZE, "the leader's value has %zu bytes; the limit is %d", size,
			    SHMBUS_VALUE_MAX);
	return size && !value ? fail_null("the value") : 0;
}

static int announce(struct shmbus_lock *lock, const void *value, size_t size)
{
	int rc = check_value(value, size);

	if (rc == 0)
		rc = lock_confirm(lock);
	return rc < 0 ? rc : announcement_publish(lock, value, size);
}

static int resign(struct shmbus_lock *lock, void (*teardown)(void *), void *context)
{
	if (load32(&lock->requested) && request_drop(lock))
		return 0;
	if (lock->token) {
		announcement_retract(lock);
		if (teardown)
			teardown(context);
	}
	return lock_release(lock);
}

static int lead(struct shmbus_lock *lock, const struct shmbus_leader_callbacks *callbacks,
		int64_t timeout)
{
	struct shmbus_leader_callbacks known;
	struct shmbus_grant grant;
	int rc = options_copy(&known, sizeof(known), callbacks), resigned;

	if (rc == 0)
		rc = lock_acquire(lock, SHMBUS_EXCLUSIVE, timeout, &grant);
	if (rc < 0)
		return rc;
	rc = known.start ? known.start(known.context, &grant) : 0;
	if (rc != 0) {
		lock_release(lock);
		return fail(rc, "the leader's start callback failed with %d", rc);
	}
	/* Again, since start may have set the value. */
	rc = options_copy(&known, sizeof(known), callbacks);
	if (rc == 0)
		rc = announce(lock, known.value, known.value_size);
	if (rc == 0)
		rc = lock_hold(lock, SHMBUS_FOREVER);
	resigned = resign(lock, known.stop, known.context);
	return rc == -ECANCELED ? resigned : rc;
}

int shmbus_election_open(struct shmbus *bus, const char *name, struct shmbus_election **election)
{
	struct shmbus_lock *lock;
	int rc;

	if (!election)
		return fail_null("the place for the election");
	rc = lock_open(bus, name, sizeof(**election), detach, &lock);
	*election = (struct shmbus_election *)lock;
	return rc;
}

void shmbus_election_close(struct shmbus_election *election)
{
	struct follower *follower = election ? election->follower : NULL;

	shmbus_lock_close((struct shmbus_lock *)election);
	free(follower);
}

int shmbus_lead(struct shmbus_election *election, const struct shmbus_leader_callbacks *callbacks,
		int64_t timeout_ns)
{
	return HANDLE_CALL(election, timeout_ns, lead(&election->lock, callbacks, timeout_ns));
}

int shmbus_campaign(struct shmbus_election *election, int64_t timeout_ns,
		    struct shmbus_grant *grant)
{
	return shmbus_lock_acquire((struct shmbus_lock *)election, SHMBUS_EXCLUSIVE, timeout_ns,
				   grant);
}

int shmbus_election_request(struct shmbus_election *election, int64_t timeout_ns, void *context)
{
	return HANDLE_CALL(
		election, timeout_ns,
		request_make(&election->lock, SHMBUS_EXCLUSIVE, timeout_ns, context, true));
}

int shmbus_announce(struct shmbus_election *election, const void *value, size_t size)
{
	return HANDLE_CALL(election, 0, announce(&election->lock, value, size));
}

int shmbus_election_hold(struct shmbus_election *election, int64_t timeout_ns)
{
	return shmbus_lock_hold((struct shmbus_lock *)election, timeout_ns);
}

int shmbus_resign(struct shmbus_election *election, void (*teardown)(void *context), void *context)
{
	return HANDLE_CALL(election, 0, resign(&election->lock, teardown, context));
}

void shmbus_election_cancel(struct shmbus_election *election)
{
	shmbus_lock_cancel((struct shmbus_lock *)election);
}
