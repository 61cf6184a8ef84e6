/*
 * Following the other buses' streams on one subject: it joins slices into parcels, drops repeats,
 * and finds what is missing. Its user gives the listeners a gap for each loss that it reports.
 */
#ifndef BRIDGE_ORIGINS_H
#define BRIDGE_ORIGINS_H

#include "frame.h"

struct origins;

struct arrival {
	/* At least this many messages are missing before this point. */
	uint64_t lost;
	/* Whole records, valid as long as the frame and until the next call. It may be empty. */
	struct shmbus_payload parcel;
	/* It is the first from its bus. */
	bool is_from_newcomer;
	/* Why the frame is refused, or NULL. */
	const char *fault;
};

struct origins *origins_new(void);
void origins_free(struct origins *origins);

/*
 * No listener is owed anything that was posted before the monotonic time `time`, because each has
 * had a gap since then or began later. This matters for a stream that is joined in the middle.
 */
void origins_settle(struct origins *origins, gint64 time);

struct arrival origins_accept(struct origins *origins, const struct frame *frame);

/*
 * Count time spent waiting for frames, and forget the buses that have missed several heartbeats.
 * Returns how many those are. The last messages of each may be lost.
 */
unsigned origins_wait(struct origins *origins, GTimeSpan waited);

#endif
