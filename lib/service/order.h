/*
 * Running the calls of each order key one after another, by ticket. All with the term locked,
 * except order_review().
 *
 * A call has a turn from when the leader learns of it until its reply has been posted. The request
 * may be absent: not yet sent again after a handover or a transient error, or kept back by a full
 * mailbox. The leader finds such calls in the callers' slots, and their turns wait for them until
 * their callers give up or go, or their deadlines pass.
 */
#ifndef SERVICE_ORDER_H
#define SERVICE_ORDER_H

#include "os/tree.h"
#include "service/job.h"

struct order {
	/* The queues by key, and the turns by ticket. */
	struct tree queues;
	struct tree tickets;
	struct cds_list_head turns;
	size_t absent;
	/* The service's `tickets` and `withheld` from just before the slots were last read. */
	uint64_t known_tickets;
	uint64_t known_withheld;
};

void order_init(struct order *order);

/* The job becomes ready when its turn comes. */
int order_admit(struct term *term, struct job *job);

/* A job is being freed. If its reply was lost, its turn stays, since the call may be sent again. */
void order_leave(struct term *term, struct job *job);

/* Part a job from its turn, which stays at the front for the next attempt. */
void order_keep_place(struct term *term, struct job *job);

/* End the turns that nobody waits for. True if any request is still absent. */
bool order_review(struct term *term);

/* Once the term is over. */
void order_clear(struct term *term);

#endif
