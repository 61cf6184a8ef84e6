/*
 * Leader election. The leader of a name holds the exclusive lock of that name; others see it only
 * once it has announced itself. <shmbus.h> has the rules that all calls share.
 */
#ifndef SHMBUS_LEADER_H
#define SHMBUS_LEADER_H

#include <shmbus/lock.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHMBUS_VALUE_MAX 4096

struct shmbus_election;

struct shmbus_leader {
	/* The fencing token of its term; 0 when there is no leader. */
	uint64_t token;
	/* Tells apart the announcements of one term. */
	uint64_t revision;
	uint64_t client;
	/* For display: it is a pid of the leader's own PID namespace. */
	int32_t pid;
	uint32_t size;
	/* `size` bytes, then a NUL. */
	char value[SHMBUS_VALUE_MAX + 1];
};

struct shmbus_leader_callbacks {
	size_t size;
	/* Become ready to lead; return 0, or -errno to give the term up. May be NULL. */
	int (*start)(void *context, const struct shmbus_grant *grant);
	/* Undo a start that returned 0. No successor starts before this returns, unless it stole
	 * the lock. May be NULL. */
	void (*stop)(void *context);
	void *context;
	/* What to announce. Read after start has returned, so start may fill it in. */
	const void *value;
	size_t value_size;
};

int shmbus_election_open(struct shmbus *bus, const char *name, struct shmbus_election **election);

/* Resigns if the handle leads. NULL is ignored. */
void shmbus_election_close(struct shmbus_election *election);

/*
 * Serve one whole term on the calling thread: campaign for up to timeout_ns, start, announce, lead
 * until shmbus_election_cancel(), retract, stop, and release last. Returns 0 after that, start's
 * error, an error of shmbus_campaign(), or, having run stop:
 *   -ENOLCK     the lock was stolen
 *   -ESHUTDOWN  the bus is being closed; that waits for stop
 * The callbacks must not close the bus, nor use this handle except to cancel.
 */
int shmbus_lead(struct shmbus_election *election, const struct shmbus_leader_callbacks *callbacks,
		int64_t timeout_ns);

/* The same steps one by one. Wait to be elected; errors as for shmbus_lock_acquire(). */
int shmbus_campaign(struct shmbus_election *election, int64_t timeout_ns,
		    struct shmbus_grant *grant);

/*
 * Show this handle as the leader, or change its value.
 *   -EPERM     it is not elected
 *   -ENOLCK    its lock was stolen
 *   -EMSGSIZE  more than SHMBUS_VALUE_MAX bytes
 */
int shmbus_announce(struct shmbus_election *election, const void *value, size_t size);

/* Keep leading until the timeout has passed; as shmbus_lock_hold(). */
int shmbus_election_hold(struct shmbus_election *election, int64_t timeout_ns);

/*
 * Retract the announcement, run `teardown` if it is not NULL, and only then release. Errors as for
 * shmbus_lock_release(); teardown runs after a theft too.
 */
int shmbus_resign(struct shmbus_election *election, void (*teardown)(void *context), void *context);

/* End the handle's current wait, or else its next one. Safe from any thread or signal handler. */
void shmbus_election_cancel(struct shmbus_election *election);

/* Read the announced leader. -ESRCH if there is none, with leader->token 0. */
int shmbus_leader_get(struct shmbus *bus, const char *name, struct shmbus_leader *leader);

/*
 * Wait until the announced leader differs from *leader, which is zeroed or was filled by an earlier
 * call, then update it. Its token is 0 if there is now none. Changes in quick succession may be
 * seen as one.
 *   -EAGAIN     no change, and the timeout is 0
 *   -ETIMEDOUT  no change in time
 */
int shmbus_leader_watch(struct shmbus *bus, const char *name, struct shmbus_leader *leader,
			int64_t timeout_ns);

#ifdef __cplusplus
}
#endif

#endif
