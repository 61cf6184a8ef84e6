/*
 * Waiting by letting the core's other threads run. Where a stream's ends outnumber the cores, this
 * spares them a sleep and a wake-up for each turn. But a thread that merely computes keeps the core
 * for a whole time slice, which a wake-up would have cut short. So after several slow yields there
 * are none for a while, and such threads take only a small share of the waiter's time.
 */
#ifndef OS_YIELD_H
#define OS_YIELD_H

#include "os/clock.h"

#include <sched.h>

#define YIELD_SLOW (2 * MILLISECOND)
#define YIELD_REST_FACTOR 32
#define YIELD_REST_MAX SECOND
/* A slow yield raises the doubt, and a quick one lowers it by 1: a few among many are chance. */
#define DOUBT_PER_SLOW 4
#define DOUBT_MAX 24

struct yielder {
	int64_t rests_until;
	unsigned doubt;
};

/* False if it is not worth doing now. */
static inline bool yield_core(struct yielder *yielder)
{
	int64_t began = clock_now(), took;

	if (began < yielder->rests_until)
		return false;
	sched_yield();
	took = clock_now() - began;
	if (took <= YIELD_SLOW)
		yielder->doubt -= yielder->doubt > 0;
	else if (yielder->doubt < DOUBT_MAX)
		yielder->doubt += DOUBT_PER_SLOW;
	else
		yielder->rests_until = began + MIN(took * YIELD_REST_FACTOR, YIELD_REST_MAX);
	return true;
}

#endif
