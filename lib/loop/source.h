/*
 * A source is one reason for a client to have events: a watched channel, a lock request, a leader.
 * Each layer defines its own kinds. All of a source's fields are guarded by its loop's mutex, which
 * is taken after the bus's and is held around every call of a kind's functions.
 */
#ifndef LOOP_SOURCE_H
#define LOOP_SOURCE_H

#include "client/bus.h"
#include "client/seat.h"
#include "loop/heap.h"

#include <shmbus/event.h>
#include <urcu/hlist.h>

#define MANY_PEERS UINT64_MAX

struct loop;
struct source;

struct source_kind {
	/* Whether it has something to do. The library's threads ask too, without its handle. */
	bool (*is_due)(struct source *source);
	/* Fill in the event, apart from its context. -EAGAIN if there is none. */
	int (*take)(struct source *source, struct shmbus_event *event);
	/*
	 * For a kind whose events have an order among themselves. It does what is due, on any
	 * thread, and calls source_complete() to have take() called once.
	 */
	void (*advance)(struct source *source);
	/* Whether events tend to come in streams, so that it pays to look again before resting. */
	bool streams;
};

struct source {
	const struct source_kind *kind;
	/* Where it is summoned, and the bell for that seat's list if it has one. */
	struct seat *seat;
	struct bell *polled;
	void *context;
	/* NULL unless it has been added. */
	struct loop *loop;
	/* The rest is the loop's. The client whose end, and the monotonic time whose coming, can
	 * make it due; or 0. */
	uint64_t peer;
	int64_t deadline;
	/* Empty while the source rests. */
	struct cds_list_head turn;
	unsigned misses;
	struct cds_list_head link;
	struct cds_hlist_node group;
	struct cds_hlist_node heeding;
	struct heap_node timer;
	struct heap_node completion;
};

/* Find or make the client's loop, with room for one more source, and lock it. */
int loop_lock_for_source(struct shmbus *bus, struct loop **loop);
void loop_lock(struct loop *loop);
void loop_unlock(struct loop *loop);

/* With the loop locked, and the fields down to `context` set. */
void source_add(struct loop *loop, struct source *source);

/* Lock, add and unlock. A source that has been added only gets the new context. */
int source_watch(struct shmbus *bus, struct source *source, void *context);

/* Takes the lock itself. It does nothing to a source that was not added. */
void source_remove(struct source *source);

/* Queue it by a ticket from its client's doorbell. One that is queued already keeps its place. */
void source_complete(struct source *source, uint32_t ticket);

/* These four need the loop locked. After its handle was used: it may have events. */
void source_reconsider(struct source *source);

/* Have it asked whether it is due at this monotonic time, instead of any other; 0 for never. */
void source_set_deadline(struct source *source, int64_t deadline);

/* The same for when a client ends. */
void source_heed(struct source *source, uint64_t client);

/* For a source that heeds many. */
void source_heed_too(struct source *source, uint64_t client);

/* Have the sources at a seat asked at once. It needs no lock, and is async-signal-safe. */
void source_poke(struct shmbus *bus, const struct seat *seat);

#endif
