/*
 * The positions of a handle's own posts that its cursor has yet to pass. Keeping them privately
 * saves a tag the bits to tell two handles of one client apart, and lets a gap leave them out.
 */
#ifndef CHANNEL_ECHO_H
#define CHANNEL_ECHO_H

#include "channel/ring.h"
#include "os/error.h"

#include <stdlib.h>

struct echoes {
	/* The oldest, or NO_POSITION. */
	uint64_t next;
	/* A circular queue of RING_SIZE, once the handle has come to post. */
	uint64_t *positions;
	uint64_t first;
	uint64_t count;
	/* Those dropped from a full queue. The ring has lapped them, so they lie in the next gap.
	 */
	uint64_t dropped;
};

static inline int echoes_provide(struct echoes *echoes)
{
	if (!echoes->positions)
		echoes->positions = malloc(RING_SIZE * sizeof(*echoes->positions));
	return echoes->positions ? 0 : fail_no_memory();
}

static inline void echoes_pop(struct echoes *echoes)
{
	/* Starting over keeps the queue's later pages untouched. */
	echoes->first = --echoes->count ? (echoes->first + 1) % RING_SIZE : 0;
	echoes->next = echoes->count ? echoes->positions[echoes->first] : NO_POSITION;
}

static inline void echoes_push(struct echoes *echoes, uint64_t position)
{
	if (echoes->count == RING_SIZE) {
		echoes_pop(echoes);
		echoes->dropped++;
	}
	echoes->positions[(echoes->first + echoes->count++) % RING_SIZE] = position;
	echoes->next = echoes->positions[echoes->first];
}

/* Forget those below `position`, and say how many there were. */
static inline uint64_t echoes_skip_to(struct echoes *echoes, uint64_t position)
{
	uint64_t skipped = echoes->dropped;

	for (echoes->dropped = 0; echoes->next < position; skipped++)
		echoes_pop(echoes);
	return skipped;
}

#endif
