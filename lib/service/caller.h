/*
 * A caller handle. Its calls move on only inside its own functions, on the user's thread:
 *
 *   unsent -> sent -> done        sent -> unsent           at a handover, if it may be sent again
 *                                 sent -> resting -> unsent   after a transient error
 */
#ifndef SERVICE_CALLER_H
#define SERVICE_CALLER_H

#include "lock/lock.h"
#include "service/mailbox.h"
#include "service/registry.h"

#include <shmbus/call.h>

enum stage { CALL_FREE, CALL_UNSENT, CALL_SENT, CALL_RESTING, CALL_DONE, STAGE_COUNT };

/* Each has one slot for good. */
struct call {
	struct cds_list_head link;
	enum stage stage;
	struct call_slot *slot;
	/* Its serial is that of the latest send, and otherwise the slot's claim. */
	struct request_header header;
	struct shmbus_payload key;
	struct shmbus_payload body;
	bool may_repeat;
	uint32_t attempts_max;
	int64_t backoff;
	int64_t deadline;
	int64_t rests_until;
	void *context;
	/* The copy of an asynchronous call's key and body, and later of any reply or error text. */
	void *owned;
	int result;
	struct shmbus_reply reply;
};

struct shmbus_caller {
	/* It never asks for the lock: the seat is for hearing of leaders. */
	struct shmbus_lock lock;
	struct membership member;
	struct pool *slots;
	int64_t clock_offset;
	struct shmbus_channel *replies;
	/* The leader's mailbox; NULL if there is none. */
	struct shmbus_channel *requests;
	/* As last seen. These, and `has_done`, are read by threads that ask whether it is due. */
	word token;
	word leader;
	word32 signal;
	word32 has_done;
	/* By slot, and by stage. */
	struct call **calls;
	uint32_t call_count;
	uint32_t call_capacity;
	struct cds_list_head stages[STAGE_COUNT];
	/* One that is done, whose reply still lies in the mailbox. */
	struct call *borrower;
	/* What the user was last given. */
	struct shmbus_reply delivered;
	void *delivered_copy;
	/* No deadline or rest ends before the first. A full mailbox is left alone until the second.
	 */
	int64_t timers_due;
	int64_t room_due;
	int64_t room_poll;
	struct source reply_source;
	struct source leader_source;
};

static inline struct call *caller_first(struct shmbus_caller *caller, enum stage stage)
{
	return cds_list_empty(&caller->stages[stage])
		       ? NULL
		       : cds_list_first_entry(&caller->stages[stage], struct call, link);
}

static inline void call_move(struct shmbus_caller *caller, struct call *call, enum stage stage)
{
	call->stage = stage;
	cds_list_del(&call->link);
	cds_list_add_tail(&call->link, &caller->stages[stage]);
}

/* Make sure that a call is free. */
int caller_provide_call(struct shmbus_caller *caller);

/* Set the error text for a call that has timed out. */
int caller_explain_timeout(struct shmbus_caller *caller, const struct call *call);

/* Tell the loop, if it has asynchronous calls, what they now wait for. */
void caller_update_sources(struct shmbus_caller *caller);

#endif
