/* Busy-waiting for a bounded time. */
#ifndef OS_SPIN_H
#define OS_SPIN_H

#include "os/atomic.h"
#include "os/clock.h"

/* Reading the clock costs as much as a turn, so it is read once in this many. */
#define SPIN_TURNS_PER_READING 32

/* A reader that finds more than this many in a row, without waiting, is behind a stream. */
#define STREAK_BY_CHANCE 3

struct spin {
	int64_t span;
	int64_t end;
	unsigned turns;
};

/* Pause once; false when the span is used up. */
static inline bool spin_turn(struct spin *spin)
{
	int64_t now;

	caa_cpu_relax();
	if (++spin->turns % SPIN_TURNS_PER_READING)
		return spin->span > 1;
	now = clock_now();
	if (!spin->end)
		spin->end = time_after(now, spin->span);
	return now < spin->end;
}

/* Pass the time without touching shared memory. */
static inline void spin_for(int64_t span)
{
	for (int64_t end = clock_now() + span; clock_now() < end;)
		caa_cpu_relax();
}

#endif
