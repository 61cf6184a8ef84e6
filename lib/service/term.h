/*
 * One term of a server, from its open to its close.
 *
 * The server's own thread is its steward: it does the chores that no request brings about. Workers
 * read requests and run the handler. One mutex guards the term, its jobs and its order. A route has
 * another for its replies, and the two are never held together.
 *
 * Jobs that the user has yet to answer outlive the term, so it is counted, and nothing touches the
 * segment through a job once its route has been closed.
 */
#ifndef SERVICE_TERM_H
#define SERVICE_TERM_H

#include "lock/lock.h"
#include "service/order.h"
#include "service/route.h"
#include "service/workers.h"

struct term {
	struct shmbus *bus;
	struct lock_view lock;
	struct membership member;
	struct shmbus_service service;
	uint64_t token;
	int64_t clock_offset;
	struct shmbus_channel *mailbox;
	pthread_mutex_t mutex;
	/* The steward, and each job. */
	size_t users;
	bool over;
	struct workers workers;
	struct order order;
	/* By the number of the caller's mailbox, and as a list. */
	struct route **route_table;
	struct cds_list_head routes;
};

/*
 * For a handle that holds the lock, after the service's open: announce, serve until the handle is
 * interrupted or robbed, run the service's close, and retract. Returns why it ended.
 */
int term_serve(struct shmbus_lock *lock, const struct membership *member,
	       const struct shmbus_service *service);

static inline void term_lock(struct term *term)
{
	pthread_mutex_lock(&term->mutex);
}

static inline void term_unlock(struct term *term)
{
	pthread_mutex_unlock(&term->mutex);
}

/* Unlock it, and free it if it has no users. */
void term_unlock_or_free(struct term *term);

static inline void term_wake_steward(struct term *term)
{
	futex_bump(&term->member.entry->chores);
}

#endif
