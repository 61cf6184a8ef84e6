/*
 * A client's loop gathers its sources into one stream of events.
 *
 * A source either has a turn, and is asked in rotation, or rests with its summons armed. The bits
 * of the doorbell say which groups of resting sources to review, so idle ones cost nothing per
 * event. The loop waits only when every source rests. What nobody rings for, a death or a deadline
 * or the news of a process that halted before ringing, is found by the sentinels.
 */
#ifndef LOOP_LOOP_H
#define LOOP_LOOP_H

#include "client/doorbell.h"
#include "client/handle.h"
#include "loop/groups.h"
#include "loop/rounds.h"
#include "loop/sentinel.h"

struct loop {
	struct bus_part part;
	struct handle handle;
	pthread_mutex_t mutex;
	struct doorbell *doorbell;
	/* The pollable descriptor, once it has been asked for. */
	struct descriptor socket;
	struct cds_list_head sources;
	size_t source_count;
	struct groups groups;
	struct cds_list_head turns;
	size_t turn_count;
	/* Events that were there to be taken, since the last wait. */
	size_t streak;
	/* Ordered sources share the turn of `herald`, which takes them from `completions`. */
	struct heap completions;
	struct source herald;
	struct rounds rounds;
	struct sentinels sentinels;
	/* What the latest event about a leader points to. */
	struct shmbus_leader leader;
};

int loop_find(struct shmbus *bus, struct loop **loop);

#endif
