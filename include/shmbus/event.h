/*
 * Waiting for everything at once, in an event loop or without one. Each client has one stream of
 * events. Direct messages always go there; the rest is asked for with the calls below, whose
 * `context` comes back in each event. <shmbus.h> has the rules that all calls share.
 *
 * The first of these calls starts a second thread, and one more for each 126 clients whose deaths
 * must be noticed. They call none of the program's code.
 */
#ifndef SHMBUS_EVENT_H
#define SHMBUS_EVENT_H

#include <shmbus/call.h>
#include <shmbus/leader.h>
#include <shmbus/peer.h>
#include <shmbus/serve.h>
#include <shmbus/store.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases add types only for calls that they add. The comments name the fields that are set.
 */
enum shmbus_event_type {
	SHMBUS_EVENT_MESSAGE = 1,    /* channel, message */
	SHMBUS_EVENT_GAP,            /* channel, message.lost, message.sequence */
	SHMBUS_EVENT_DIRECT,         /* message */
	SHMBUS_EVENT_GRANTED,        /* lock or election, grant */
	SHMBUS_EVENT_REFUSED,        /* lock or election, error */
	SHMBUS_EVENT_STOLEN,         /* lock or election, grant */
	SHMBUS_EVENT_LEADER_CHANGED, /* election, leader */
	SHMBUS_EVENT_LEADER_LOST,    /* election, leader with token 0 */
	SHMBUS_EVENT_PEER_JOINED,    /* peer */
	SHMBUS_EVENT_PEER_LEFT,      /* peer */
	SHMBUS_EVENT_PEER_DIED,      /* peer */
	SHMBUS_EVENT_REPLY,          /* caller, reply, error */
	SHMBUS_EVENT_STORE_CHANGED,  /* store, change */
	SHMBUS_EVENT_STORE_GAP,      /* store, change->lost */
	SHMBUS_EVENT_SERVER_OPEN,    /* server, grant */
	SHMBUS_EVENT_REQUEST,        /* server, request */
	SHMBUS_EVENT_CALLER_GONE,    /* server, message.sender */
	SHMBUS_EVENT_SERVER_CLOSE,   /* server */
	SHMBUS_EVENT_SERVER_DONE     /* server */
};

/* What it points to is valid until the next event is taken, or its handle or the bus is closed. */
struct shmbus_event {
	enum shmbus_event_type type;
	/* 0, or what the blocking call would have returned, with shmbus_last_error() set. */
	int error;
	void *context;
	struct shmbus_channel *channel;
	struct shmbus_lock *lock;
	struct shmbus_election *election;
	struct shmbus_message message;
	struct shmbus_grant grant;
	const struct shmbus_leader *leader;
	const struct shmbus_peer *peer;
	struct shmbus_caller *caller;
	const struct shmbus_reply *reply;
	struct shmbus_store *store;
	const struct shmbus_change *change;
	struct shmbus_server *server;
	/* This one is valid until it is answered. */
	struct shmbus_request *request;
	uint64_t reserved[2];
};

/*
 * A descriptor for poll, epoll or any event loop, or -errno. It is readable whenever there is an
 * event, and stays so until taking one has given -EAGAIN. It can be readable with none. Only poll
 * it: the bus owns it, and closes it.
 */
int shmbus_event_fd(struct shmbus *bus);

/*
 * Take the next event. Handles that have events take turns, one event each. Grants come in the
 * order in which they were made, across all names.
 *   -EAGAIN     there is none and the timeout is 0
 *   -ETIMEDOUT  none came in time
 *   -EBUSY      another thread is in this call
 */
int shmbus_next_event(struct shmbus *bus, struct shmbus_event *event, int64_t timeout_ns);

/* End the current wait for an event, or else the next. Safe from any thread or signal handler. */
void shmbus_event_cancel(struct shmbus *bus);

typedef void shmbus_callback(const struct shmbus_event *event);

/* An event whose callback is NULL is dropped. A callback may make any call, and close any handle.
 */
struct shmbus_callbacks {
	size_t size;
	/* MESSAGE, and GAP, which no listener can afford to drop. */
	shmbus_callback *channel;
	shmbus_callback *direct;
	/* GRANTED, REFUSED and STOLEN. */
	shmbus_callback *lock;
	shmbus_callback *leader;
	shmbus_callback *peer;
	shmbus_callback *reply;
	/* STORE_CHANGED and STORE_GAP. */
	shmbus_callback *store;
	/* The context of direct messages. */
	void *context;
	/* Those of shmbus_serve_events(), which must not be dropped. */
	shmbus_callback *server;
};

/*
 * Wait for an event, then pass it and up to 255 more that are ready to their callbacks. Returns 0
 * if there was one, or else as shmbus_next_event().
 */
int shmbus_dispatch(struct shmbus *bus, const struct shmbus_callbacks *callbacks,
		    int64_t timeout_ns);

/*
 * Deliver the handle's messages and gaps as events, until it is closed. Taking an event then counts
 * as a use of the handle, so post on it from the thread that takes events.
 *   -EBADF  the handle is SHMBUS_POST_ONLY
 */
int shmbus_channel_watch(struct shmbus_channel *channel, void *context);

/* The same for a store handle's changes. -EBADF unless it has SHMBUS_CHANGES. */
int shmbus_store_watch(struct shmbus_store *store, void *context);

/*
 * Join a lock's queue without waiting; flags and timeout as for shmbus_lock_acquire(). After 0,
 * one GRANTED or REFUSED event follows, and STOLEN if the hold is robbed before its release.
 * A robbed handle still needs that release.
 *
 * Until GRANTED has been taken, shmbus_lock_cancel() gets the request REFUSED, and hands on a grant
 * that had landed; after that it does nothing to it. shmbus_lock_release() withdraws the request
 * at once, with no event. Both work from any thread.
 *   -EAGAIN   the timeout is 0, and the lock is not available
 *   -EDEADLK  the handle holds the lock, or has a request
 */
int shmbus_lock_request(struct shmbus_lock *lock, unsigned flags, int64_t timeout_ns,
			void *context);

/* The same for shmbus_campaign(). shmbus_resign() withdraws it. */
int shmbus_election_request(struct shmbus_election *election, int64_t timeout_ns, void *context);

/*
 * Report the announced leader, if there is one, and each change, until the handle is closed.
 * Changes in quick succession may be seen as one. The handle need not campaign.
 */
int shmbus_election_watch(struct shmbus_election *election, void *context);

/*
 * Report each other client as joined, those already there too, and then as left or died. One that
 * comes and goes between two calls for events can be missed, both ways.
 */
int shmbus_peer_watch(struct shmbus *bus, void *context);

/*
 * shmbus_serve() with events in place of callbacks. Each term is a SERVER_OPEN, then REQUESTs and
 * CALLER_GONEs, then a SERVER_CLOSE unless the opening failed. Up to 256 requests that have not
 * been taken count as begun. Closing the server ends its term at once, with no further event.
 */
int shmbus_serve_events(struct shmbus *bus, const char *name, void *context,
			struct shmbus_server **server);

/*
 * Say that the work of a SERVER_OPEN or SERVER_CLOSE is done; the term waits for this. A `failure`
 * that is not NULL says why it could not open, and gives the next candidate its turn.
 *   -EPERM  no such event is waiting for it
 */
int shmbus_server_proceed(struct shmbus_server *server, const char *failure);

#ifdef __cplusplus
}
#endif

#endif
