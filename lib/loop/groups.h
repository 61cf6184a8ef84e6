/* A loop's sources, by the bits of the doorbell that stand for them. All with the loop locked. */
#ifndef LOOP_GROUPS_H
#define LOOP_GROUPS_H

#include "loop/source.h"

struct groups {
	/* There are 2 to the power of `width`, which is the doorbell's. */
	struct cds_hlist_head *heads;
	unsigned width;
	/* The doorbell's fine bits, or NULL. */
	word *fine;
};

typedef void groups_visit_fn(struct loop *loop, struct source *source);

int groups_begin(struct loop *loop, struct client *self);

/* Make room for one more source. 1 if all have moved, and so must be reviewed. */
int groups_reserve(struct loop *loop);
void groups_add(struct loop *loop, struct source *source);

/* Clear `count` words of a set of groups of any width, and visit at least those groups' sources. */
void groups_visit_bits(struct loop *loop, unsigned width, word *bits, unsigned first,
		       unsigned count, groups_visit_fn *visit);

/* The same for the doorbell. */
void groups_visit_summoned(struct loop *loop, groups_visit_fn *visit);

#endif
