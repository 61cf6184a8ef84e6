/*
 * The shared side of a cache: who has it open, the changes in progress, and the counters.
 *
 * A seat is marked from its handle's open to its clean close. Whoever finds a marked seat whose
 * owner is gone posts "everything", and only then clears the mark. A bracket counts for as long as
 * its holder's mark stands, so a dead writer's lasts until that post.
 *
 *   bracket:A (setting one, then posting its subject) pairs with bracket:B (finding none, then
 *   reading the ring): a load that misses a bracket is invalidated by its beginning or its end.
 *   change:A (coming or going, counting that, then ringing) pairs with change:B (choosing whom to
 *   watch, arming their bells, then loading the count): a keeper chooses again, or is rung for.
 */
#ifndef CACHE_MEMBERS_H
#define CACHE_MEMBERS_H

#include "client/names.h"

enum counter { COUNT_HITS, COUNT_MISSES, COUNT_DISCARDS, COUNT_FLUSHES, COUNT_EVICTIONS, COUNTERS };

/* A mark is a number that no other handle has had, and then its seat in cache lines. */
#define MARK_SEAT_BITS 30

static inline uint64_t mark_seat_offset(uint64_t mark)
{
	return mark % (UINT64_C(1) << MARK_SEAT_BITS) * CACHE_LINE;
}

struct cache_seat {
	struct seat seat;
	/* Set by the owner, and cleared by the owner or a reaper. */
	word mark;
	/* By the owner, before its mark: whether it has a keeper. */
	word keeps;
	/* By the owner, for show. */
	word values;
	word bytes;
	word spare;
};
ASSERT_SIZE(struct cache_seat, SEAT_SIZE);

struct cache_entry {
	struct name_entry name;
	word last_handle;
	/* The link to the trie of brackets. */
	word brackets;
	/* Counts the handles that come and go. */
	word32 changes;
	/* By whoever has swept; see reaper.c. */
	word32 next_sweep;
	/* Anyone adds to these. */
	word counters[COUNTERS];
};
ASSERT_SIZE(struct cache_entry, 192);

extern const struct name_kind cache_kind;

/* One handle's place at a cache. */
struct member {
	struct client *self;
	struct cache_entry *entry;
	struct cache_seat *seat;
	uint64_t mark;
};

int member_join(struct member *member, struct client *self, const char *name, bool keeps);

/* One that is not `clean` counts as a death. */
void member_leave(struct member *member, bool clean);

/* The owner of a marked seat, which is 0 if it has left; false if it has no mark. */
bool seat_marked_by(const struct cache_seat *seat, uint64_t *mark, uint64_t *owner);

/* Going round from its own seat, the one after `seat`. NULL once that is its own again. */
struct cache_seat *member_next_seat(const struct member *member, const struct cache_seat *seat);

static inline struct seat_walk member_seats(const struct member *member)
{
	return seat_walk(&member->self->segment, &member->entry->name.seats);
}

#endif
