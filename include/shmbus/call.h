/*
 * Calling whichever process serves a name; <shmbus/serve.h> is the other side. <shmbus.h> has the
 * rules that all calls share.
 *
 * When the leader changes, a call that no handler had begun goes to the next leader. So does one
 * that is SHMBUS_IDEMPOTENT or has a key. Any other fails at once with -ECONNRESET.
 */
#ifndef SHMBUS_CALL_H
#define SHMBUS_CALL_H

#include <shmbus/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The calls that one handle may have in flight. */
#define SHMBUS_CALLS_MAX 65536
/* What shmbus_key_make() needs, with the NUL. */
#define SHMBUS_KEY_SIZE 37

struct shmbus_caller;

/* Running it twice does no harm. */
#define SHMBUS_IDEMPOTENT 0x1u

struct shmbus_call_options {
	size_t size;
	uint32_t flags;
	/* How often to try while the handler answers -EAGAIN. Default 3. */
	uint32_t attempts;
	/* For the whole call, with its retries and handovers. Default 5 s, and at most a day. */
	int64_t timeout_ns;
	/* The pause before the second attempt, which doubles for each later one. Default 200 ms. */
	int64_t backoff_ns;
	/* A name for the operation. Every attempt carries it, so that a handler can tell a repeat.
	 */
	const char *key;
	/* Calls with the same order key, from any process, run one after another in the order made.
	 */
	const char *order;
	/* The request's enum shmbus_format. */
	uint32_t format;
	uint32_t reserved;
};

struct shmbus_reply {
	/* Aligned to 8 bytes, and valid until the handle's next use. With -EREMOTEIO, it is the
	 * handler's text. */
	const void *data;
	size_t size;
	/* With -EREMOTEIO, the handler's code; otherwise 0. */
	int32_t status;
	/* 0 if it is certain that no handler has begun the call, or that each answered -EAGAIN. */
	uint32_t may_have_run;
	/* The term that answered, and its leader. */
	uint64_t token;
	uint64_t leader;
	/* An enum shmbus_format. */
	uint32_t format;
	uint32_t reserved;
};

/* The name need not be served yet. One that starts with '-' is reserved: -EINVAL. */
int shmbus_caller_open(struct shmbus *bus, const char *name, struct shmbus_caller **caller);

/* Gives up the calls in flight, with no event. NULL is ignored. */
void shmbus_caller_close(struct shmbus_caller *caller);

/*
 * Call the leader, waiting for one if need be, and wait for its reply. `reply` may be NULL.
 *   -EREMOTEIO   the handler answered with an error
 *   -ECONNRESET  the leader changed, and the outcome is unknown
 *   -ETIMEDOUT   no reply came in time; the error text says who was in the way
 *   -EMSGSIZE    more than SHMBUS_MESSAGE_MAX bytes
 *   -ENOBUFS     the handle has SHMBUS_CALLS_MAX calls in flight
 */
int shmbus_call(struct shmbus_caller *caller, const void *data, size_t size,
		const struct shmbus_call_options *options, struct shmbus_reply *reply);

/*
 * The same without waiting. It copies what it is given. After 0, one SHMBUS_EVENT_REPLY follows,
 * whose `error` is what shmbus_call() would have returned. Calls are sent again only while the
 * program takes events, and that counts as a use of the handle from now on.
 */
int shmbus_call_async(struct shmbus_caller *caller, const void *data, size_t size,
		      const struct shmbus_call_options *options, void *context);

/* End the handle's current wait, or else its next one. Safe from any thread or signal handler. */
void shmbus_caller_cancel(struct shmbus_caller *caller);

/* Make an operation key that nobody else will: a UUID of version 7. */
int shmbus_key_make(char key[SHMBUS_KEY_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
