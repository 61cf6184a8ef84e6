/* A term's way back to one caller. A caller that does not read delays no other. */
#ifndef SERVICE_ROUTE_H
#define SERVICE_ROUTE_H

#include "service/job.h"

struct sleep;

struct route {
	uint64_t caller;
	uint64_t client;
	uint32_t mailbox;
	struct service_seat *seat;
	struct pool *slots;
	/* Under the term's mutex. Its users are the term's list, and each job and running handler.
	 */
	struct cds_list_head link;
	size_t users;
	unsigned handlers;
	bool has_ended;
	/* Guards the rest. The channel is NULL once it is closed. */
	pthread_mutex_t mutex;
	struct shmbus_channel *channel;
	/* Jobs whose replies found the mailbox full. */
	struct cds_list_head outbox;
};

/* These two need the term locked. A new use of the request's route; -ESRCH if its caller has gone.
 */
int route_find(struct term *term, const struct request_header *header, uint64_t client,
	       struct route **found);
void route_put(struct route *route);

/* Post the reply now or later, and then finish the job. Errors as for shmbus_respond(). */
int route_reply(struct job *job, int status, struct shmbus_payload reply);

int64_t route_time_left(struct job *job);

/* The rest are the steward's. Post what waits in outboxes; true if some still does, and then
 * `sleep`, unless it is NULL, ends when there is room. */
bool routes_flush(struct term *term, struct sleep *sleep);

/* Close the routes of callers that have gone, and add the others' lives to `sleep`. Returns how
 * many routes there were. */
unsigned routes_review(struct term *term, struct sleep *sleep);

void routes_close(struct term *term);

#endif
