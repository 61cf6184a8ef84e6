/* A count that many threads add to, each in a cache line of its own and with no atomic addition. */
#ifndef CACHE_TALLY_H
#define CACHE_TALLY_H

#include "os/atomic.h"

#define TALLY_STRIPES 64

/* The last is for the threads that found no stripe free. */
struct tally {
	struct {
		alignas(CACHE_LINE) word count;
	} stripes[TALLY_STRIPES + 1];
};

/* This thread's, plus one; 0 if it has none. */
extern thread_local unsigned tally_stripe;

void tally_add_without_stripe(struct tally *tally);

static inline void tally_add(struct tally *tally)
{
	unsigned stripe = tally_stripe;

	if (likely(stripe))
		store(&tally->stripes[stripe - 1].count,
		      load(&tally->stripes[stripe - 1].count) + 1);
	else
		tally_add_without_stripe(tally);
}

uint64_t tally_sum(const struct tally *tally);

#endif
