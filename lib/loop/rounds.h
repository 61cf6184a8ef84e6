/*
 * Finding the resting sources that have become due with no summons. Each cause has an index, so
 * that it costs nothing for the sources that it does not concern. All with the loop locked.
 */
#ifndef LOOP_ROUNDS_H
#define LOOP_ROUNDS_H

#include "loop/source.h"

struct rounds {
	struct heap deadlines;
	/* The sources that heed a client, by its slot; and last, those that heed many. */
	struct cds_hlist_head heeders[CLIENT_LIMIT + 1];
	int64_t next_backstop;
};

/* Enter or change a source's deadline, or the client that it heeds. 0 stands for none. */
void rounds_set_deadline(struct loop *loop, struct source *source, int64_t deadline);
void rounds_set_peer(struct loop *loop, struct source *source, uint64_t client);

/* See to pokes, deadlines and the backstop. Returns when to do so again. */
int64_t rounds_make(struct loop *loop);

/* After a client has died, and again once it is gone. True if a source still heeds it. */
bool rounds_mourn(struct loop *loop, uint64_t client);

#endif
