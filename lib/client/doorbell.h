/*
 * How any process tells a client that one of its seats has news, wherever that client waits: asleep
 * in the library, in its own event loop, or not at all.
 *
 * A client that has nothing to do at a seat arms the seat's summons. Whoever then makes news there
 * sets a bit in the client's doorbell, wakes it if it waits, and disarms the summons last. So a
 * halt at any point leaves the summons for the next to answer, and a client that is busy costs
 * others one bit per seat and no system call.
 *
 *   summons:A  arming, then looking for news    summons:B  making news, then loading the summons
 *              The owner sees the news, or its maker sees the summons.
 *   The bells pair in the same way with `ready`; see os/bell.h.
 *
 * A bit stands for a group of seats: the first `width` bits of their hashes. A client with many
 * seats has more groups than `ready` has bits. Then a group's fine bit is set first, and `ready`
 * says in which part of those to look.
 *
 *   width:A  storing it, then looking at every seat    width:B  making news, then loading it
 */
#ifndef CLIENT_DOORBELL_H
#define CLIENT_DOORBELL_H

#include "client/seat.h"
#include "segment/hash.h"

/* From one word of fine bits for each bit of `ready`. */
#define FINE_WIDTH_MIN (DOORBELL_WIDTH + 6u)
#define FINE_WIDTH_MAX 20u

static inline uint32_t doorbell_group(struct client *self, const struct seat *seat, unsigned width)
{
	return (uint32_t)hash_scatter(segment_offset(&self->segment, seat) / CACHE_LINE, width);
}

static inline void group_mark(word *bits, uint32_t group)
{
	set_bits(&bits[group / 64], UINT64_C(1) << group % 64);
}

/* Of its own doorbell. *fine is set if the width needs fine bits. */
int doorbell_set_width(struct client *self, unsigned width, word **fine);

struct checker;
void doorbell_check(struct client *self, struct checker *checker);

/* Wake the doorbell's client if it waits. What it is to find must be in place, behind a barrier. */
void doorbell_ring(struct client *self, struct doorbell *doorbell);

/* Later than every ticket drawn before, as a wrapping difference. */
static inline uint32_t doorbell_ticket(struct doorbell *doorbell)
{
	return fetch_add32(&doorbell->tickets, 1);
}

/* By the seat's owner. `polled`, if not NULL, is the bell that stands for all seats of its list. */
static inline void summons_arm(struct seat *seat, struct bell *polled)
{
	store32(&seat->summons, (load32(&seat->summons) | SUMMONS_ARMED) + 2 * SUMMONS_ARMED);
	full_fence(); /* summons:A */
	if (polled)
		bell_arm(polled);
}

void summons_answer(struct client *self, struct seat *seat);

static inline void summon(struct client *self, struct seat *seat)
{
	if (unlikely(load32(&seat->summons) & SUMMONS_ARMED)) /* summons:B */
		summons_answer(self, seat);
}

/* Summon each seat of a list, if `polled` says that any is armed. */
void summon_all(struct client *self, struct bell *polled, const word *first_seat);

#endif
