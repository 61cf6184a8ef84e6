/* Which source is asked for an event next, and when one rests. All with the loop locked. */
#ifndef LOOP_TURNS_H
#define LOOP_TURNS_H

#include "loop/loop.h"

void turns_begin(struct loop *loop);

/* Take away a source's turn, and its place among the completions. */
void turns_drop(struct loop *loop, struct source *source);

/* One event, without waiting; -EAGAIN does not mean that all rest. */
int loop_take(struct loop *loop, struct shmbus_event *event);

/* Let every source rest that can. */
void loop_rest(struct loop *loop);

/* If the source rests: do what is due there, or else arm it again. */
void loop_review(struct loop *loop, struct source *source);

/* Whether a source has a turn, or the doorbell has a bit set. */
bool loop_has_work(const struct loop *loop);

/* Whether loop_take() may find something. It changes nothing. */
bool loop_is_due(const struct loop *loop);

/* Wake the client if there is work, and it waits. */
void loop_ring(struct loop *loop);

static inline bool source_rests(struct source *source)
{
	return cds_list_empty(&source->turn);
}

#endif
