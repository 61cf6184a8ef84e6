/* The beginning and the end of one call. */
#ifndef SERVICE_CALL_H
#define SERVICE_CALL_H

#include "service/caller.h"

/* Make an unsent call. With `copies`, it no longer needs what it was given. */
int call_begin(struct shmbus_caller *caller, struct shmbus_payload body,
	       const struct shmbus_call_options *options, bool copies, int64_t now,
	       struct call **begun);

/* Take back its send. False if a handler has begun it. */
bool call_take_back(struct call *call);

/* Let the leader see that nobody waits for it, and let the next on its order key go. */
void call_withdraw(struct call *call);

/* End it with an error whose text has just been set. */
void call_fail(struct shmbus_caller *caller, struct call *call, int error);

/* End it with call->reply, whose data stays in the mailbox until call_keep_reply(). */
void call_finish(struct shmbus_caller *caller, struct call *call);
void call_keep_reply(struct shmbus_caller *caller);

/* Free a call that is done. Its reply goes into caller->delivered, and its result is returned. */
int call_deliver(struct shmbus_caller *caller, struct call *call);

#endif
