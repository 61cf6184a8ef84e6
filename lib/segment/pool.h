/*
 * A growing array of records of one kind. There is no free list for a death to break: whether a
 * record is free follows from its own contents, and a search goes round like a clock's hand.
 */
#ifndef SEGMENT_POOL_H
#define SEGMENT_POOL_H

#include "segment/segment.h"

#define POOL_CHUNKS 21

struct pool {
	/* The records that exist and are backed. Only raised. */
	word count;
	/* Hints that any searcher overwrites: where to look next, and how long searches have run
	 * over their allowance. */
	word hand;
	word debt;
	/* Links. Each chunk holds twice as many records as the one before. */
	word chunks[POOL_CHUNKS];
};
ASSERT_SIZE(struct pool, 192);

struct pool_shape {
	uint32_t record_size;
	/* The first chunk holds 2 to this power. */
	uint32_t first_shift;
	uint32_t limit;
	/* The records, in the plural, for messages. */
	const char *noun;
};

/* Try to make a record the caller's: 0, -EAGAIN if it is in use, or an error that ends the search.
 */
typedef int pool_take_fn(void *context, void *record, uint32_t index);

/* Offer records to `take` until it gets one, adding more when too few are free. */
int pool_claim(struct segment *segment, struct pool *pool, const struct pool_shape *shape,
	       pool_take_fn *take, void *context);

static inline uint32_t pool_count(const struct pool *pool, const struct pool_shape *shape)
{
	uint64_t count = load(&pool->count);

	return count < shape->limit ? (uint32_t)count : shape->limit;
}

/* NULL, with the error text set for -EUCLEAN, if there is no such record. */
void *pool_record(struct segment *segment, const struct pool *pool, const struct pool_shape *shape,
		  uint64_t index);

/* Call `visit` on each record until it returns other than 0, and return that. */
int pool_visit(struct segment *segment, const struct pool *pool, const struct pool_shape *shape,
	       int (*visit)(void *context, void *record, uint32_t index), void *context);

#endif
