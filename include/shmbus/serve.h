/*
 * Serving a name that <shmbus/call.h> calls. Any number of processes may offer to, and the one that
 * is the name's leader does. <shmbus.h> has the rules that all calls share.
 */
#ifndef SHMBUS_SERVE_H
#define SHMBUS_SERVE_H

#include <shmbus/channel.h>
#include <shmbus/lock.h>

#ifdef __cplusplus
extern "C" {
#endif

struct shmbus_server;

/* It and what it points to are valid until it is answered. Later releases may add fields. */
struct shmbus_request {
	/* Aligned to 8 bytes. */
	const void *data;
	size_t size;
	/* The operation key, or NULL. */
	const char *key;
	/* Who called. shmbus_send() pushes to it. */
	uint64_t client;
	/* Of this term. */
	uint64_t token;
	/* From 1. A handover does not raise it. */
	uint32_t attempt;
	/* An enum shmbus_format. */
	uint32_t format;
};

/*
 * The callbacks run on the library's threads, with all signals blocked, and may make any call but
 * closing this server or its bus. All but `handle` may be NULL.
 */
struct shmbus_service {
	size_t size;
	/* Elected: become ready, and return 0. After -errno, or shmbus_fail(), the next candidate
	 * gets its turn, and this one tries again later. */
	int (*open)(void *context, const struct shmbus_grant *grant);
	/* Callers can see this term now, and its first requests may be running. */
	void (*announced)(void *context, uint64_t token);
	/* Answer each request exactly once: now or later, from any thread. */
	void (*handle)(void *context, struct shmbus_request *request);
	/* A client that called in this term has died or closed its callers, and none of its
	 * requests is inside `handle`. */
	void (*gone)(void *context, uint64_t client);
	/* Undo `open`, once every `handle` has returned. It can still answer requests. No successor
	 * opens before it returns, unless it stole the lock. */
	void (*close)(void *context);
	void *context;
	/* How many `handle` calls may run at once: up to 1,024, default 8. */
	uint32_t workers;
	uint32_t reserved;
};

/* Offer to serve the name, term after term, until the server is closed. It does not wait. */
int shmbus_serve(struct shmbus *bus, const char *name, const struct shmbus_service *service,
		 struct shmbus_server **server);

/* Withdraw the offer, and wait until its term has ended, if it has one. NULL is ignored. */
void shmbus_server_close(struct shmbus_server *server);

/* The same without waiting; it still needs its close. As events, SERVER_DONE comes last. */
void shmbus_server_withdraw(struct shmbus_server *server);

/* Start to end the term, and queue for another. Safe from any thread or signal handler. */
void shmbus_server_resign(struct shmbus_server *server);

/*
 * Answer a request, which is gone afterwards whatever the result. It never waits for the caller.
 *   -ENOLCK    the term is over, so the reply was discarded
 *   -ESRCH     the caller has gone
 *   -EMSGSIZE  more than SHMBUS_MESSAGE_MAX bytes; the caller gets that as the handler's error
 */
int shmbus_respond(struct shmbus_request *request, const void *data, size_t size);

/* The same with a format. shmbus_respond() gives SHMBUS_PLAIN. */
int shmbus_respond_as(struct shmbus_request *request, enum shmbus_format format, const void *data,
		      size_t size);

/* The same with an error, which is not 0. -EAGAIN says that nothing was done, and is retried. */
int shmbus_respond_error(struct shmbus_request *request, int status, const char *text);

/* How much longer the caller will wait, in nanoseconds; 0 if it has given up or gone. */
int64_t shmbus_time_left(struct shmbus_request *request);

#ifdef __cplusplus
}
#endif

#endif
