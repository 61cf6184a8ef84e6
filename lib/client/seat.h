/*
 * A seat is one handle's place at a name: a listener's cursor, or a lock request. A name's seats
 * form a list that only grows. A seat is vacant when its owner is 0 or gone.
 */
#ifndef CLIENT_SEAT_H
#define CLIENT_SEAT_H

#include "client/record.h"

#include <errno.h>

#define SEAT_SIZE 64
/* A summons is a count of its armings, so that a late disarming fails, and then this bit. */
#define SUMMONS_ARMED 1u
/* A lock's state counts its holders and waiters in 14 bits each. */
#define SEAT_LIMIT 16000

/* The start of each layer's own kind of seat. */
struct seat {
	/* Taken by CAS, and cleared by the owner. */
	word owner;
	/* A link. Like every link, it points further into the file, so no walk can loop. */
	word next;
	/* What its own kind of sleeper sleeps on. */
	struct bell bell;
	/* Armed by the owner, and disarmed by whoever answers it. See doorbell.h. */
	word32 summons;
};

struct seat_walk {
	struct segment *segment;
	const word *link;
	int error;
};

static inline struct seat_walk seat_walk(struct segment *segment, const word *first)
{
	return (struct seat_walk){ segment, first, 0 };
}

/* NULL at the end of the list, or at damage, which sets walk->error. */
static inline void *seat_next(struct seat_walk *walk)
{
	uint64_t offset = load(walk->link);
	struct seat *seat = NULL;

	if (!offset)
		return NULL;
	if (likely(offset > segment_offset(walk->segment, walk->link)))
		seat = segment_at(walk->segment, offset, SEAT_SIZE, CACHE_LINE);
	else
		segment_report_stray(offset);
	if (likely(seat))
		walk->link = &seat->next;
	else
		walk->error = -EUCLEAN;
	return seat;
}

#define for_each_seat(seat, walk) while (((seat) = seat_next(&(walk))))

struct seat_list {
	/* The link to the first seat. */
	word *first;
	/* Where the last search of a long list ended: the seat's line, then its index. May be NULL.
	 */
	word *hand;
	/* 0 for SEAT_SIZE. */
	size_t seat_size;
	/* If not NULL, it can veto a vacant seat. */
	bool (*is_clear)(struct client *self, void *entry, struct seat *seat);
	void *entry;
};

/* Take a vacant seat, or add one. */
int seat_take(struct client *self, const struct seat_list *list, struct seat **taken);

static inline void seat_leave(struct seat *seat)
{
	store(&seat->owner, 0);
}

/* -EUCLEAN unless the list is whole, and its hand points into it. */
int seat_check_list(struct client *self, const word *first, const word *hand);

/* 0 if every seat is vacant, or else -EAGAIN. */
int seat_check_all_vacant(struct client *self, const word *first);

#endif
