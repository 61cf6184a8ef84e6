/* A request, from when it is read until its reply has been posted or dropped. */
#ifndef SERVICE_JOB_H
#define SERVICE_JOB_H

#include "service/mailbox.h"
#include "service/registry.h"

#include <shmbus/serve.h>

struct job {
	struct shmbus_request request;
	/* Among those that are ready, or in its route's outbox. */
	struct cds_list_head link;
	struct term *term;
	struct route *route;
	struct call_slot *slot;
	struct turn *turn;
	enum shmbus_format reply_format;
	/* Its reply, while that is in the outbox. */
	int status;
	void *reply;
	size_t reply_size;
	/* The message. The key and the body follow. */
	struct request_header header;
};

/* Copy a message. -EBADMSG if it is no request. */
int job_read(struct term *term, const struct shmbus_message *message, struct job **read);

/* The rest need the term locked. Queue it, or else free it and say why. */
int job_admit(struct job *job);

/* Take it from its caller, unless that has taken it back or it is too late to run. */
bool job_claim(struct job *job, int64_t now);

void job_free(struct job *job);

/* This one takes the lock. Free it, and the term if that was its last user. */
void job_finish(struct job *job);

#endif
