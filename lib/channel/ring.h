/*
 * The shared side of a channel: a ring of 16-byte entries.
 *
 * Posts take the positions 0, 1, 2, ... A sender prepares its payload privately, then swaps the
 * first unfilled entry from the previous lap's tag to its own. That one CAS both orders and
 * publishes, so there are no holes: a sender halted before it has done nothing, and after it has
 * done everything but wake the sleepers. One that resumes late loses its CAS, unless an exact
 * multiple of 2^32 laps has gone by.
 *
 * The tail, the first unfilled position, is stored nowhere; the tags are the truth.
 *
 *   head <= tail <= head + RING_SIZE
 *   released <= tail, and every cursor <= tail
 *   tail <= cursor + RING_SIZE and released <= cursor for a lossless listener, unless overrun
 *
 * Ordering pairs:
 *   publish:A  the CAS on an entry          publish:B  loading its tag
 *              Whoever sees the tag sees the payload.
 *   join:A     a new listener's fence       join:B   a survey reads the tail, then the seats
 *              The survey sees the listener, or the listener starts at that tail or later.
 *   reuse:A    raising `released`           reuse:B  loading it after a copy, or after pinning
 *              A listener notices a payload that may have been reused, or its pin is seen.
 *   pass:A     storing a cursor             pass:B   a survey loading it
 *              The listener has finished copying whatever lies before it.
 */
#ifndef CHANNEL_RING_H
#define CHANNEL_RING_H

#include "client/names.h"
#include "os/bell.h"

#include <shmbus/channel.h>

#define RING_SHIFT 14
#define RING_SIZE (UINT64_C(1) << RING_SHIFT)
#define RING_BYTES (RING_SIZE * sizeof(struct pair))
#define INLINE_MAX 8

/* Up to INLINE_MAX, an entry's kind is the size of the payload that it holds itself. */
enum {
	KIND_STORED = INLINE_MAX + 1,
	KIND_BATCH,
	/* Its value is the count. */
	KIND_GAP,
	/* This plus a format other than SHMBUS_PLAIN is otherwise like KIND_STORED. */
	KIND_FORMATTED = KIND_GAP,
	KIND_LAST = KIND_FORMATTED + SHMBUS_CLONE
};

/* An entry is a struct pair: its version is the tag, and its value the payload or a location. */
union tag {
	uint64_t bits;
	struct {
		uint64_t kind : 4;
		uint64_t sender : CLIENT_SHORT_ID_BITS;
		uint64_t lap : 32;
	};
};

/* Whether the entry's value is a union location. */
static inline bool tag_has_location(union tag tag)
{
	return tag.kind > INLINE_MAX && tag.kind != KIND_GAP;
}

#define PAYLOAD_ALIGNMENT 16

union location {
	uint64_t bits;
	struct {
		uint64_t size : 28;
		/* Of the block that it lies in. */
		uint64_t size_class : 4;
		/* In units of PAYLOAD_ALIGNMENT. */
		uint64_t offset : 32;
	};
};

/* Unread payloads are limited in bytes, small and large ones apart. See budget.c. */
struct budget {
	word spent;
	word allowed;
};

struct channel_entry {
	struct name_entry name;
	/* Rung after each post: for those who sleep in a receive, and for armed summonses. */
	alignas(CACHE_LINE) struct bell posted;
	struct bell polled;
	/* By the maker of a DRAFT: the position of the first post under this name. */
	word first;
	/* The link to the ring, which stays with the entry from name to name. */
	word ring;
	/* Anyone raises the rest. How many of the ring's entries have memory behind them. */
	word backed;
	/* A hint, by whoever last woke a sleeper here: its thread_core(). */
	word32 waker_core;
	/* Post-only handles sit here, so that no post has to pass their seats. */
	struct side_seats posters;
	/* The payloads of earlier positions may be reused. */
	alignas(CACHE_LINE) word released;
	alignas(CACHE_LINE) word head;
	struct budget budgets[2];
};
ASSERT_SIZE(struct channel_entry, 320);

enum pin { PIN_DELIVERED, PIN_COPYING, PIN_COUNT };

#define NO_POSITION UINT64_MAX

struct channel_seat {
	struct seat seat;
	/* By the owner: its id, then 1 if it is lossy; 0 if it does not listen. The id is repeated
	 * here so that what a dead owner left never passes for the next one's. */
	word listener;
	/* By the owner: the next position that it will read, or NO_POSITION if it has stopped. */
	word cursor;
	/* Lowered by senders, reset by the owner: ring the seat's bell when the cursor gets here.
	 */
	word wake_at;
	/* By the owner: the offsets of large blocks that it is reading, or 0. */
	word pins[PIN_COUNT];
};
ASSERT_SIZE(struct channel_seat, SEAT_SIZE);

extern const struct name_kind channel_kind;

/* The number of the store's log, whose entry is in no table. Its last payload is never released. */
#define CHANNEL_LIMIT 16384
#define RING_OF_STORE CHANNEL_LIMIT

/* A channel, as one client sees it. */
struct ring {
	struct client *self;
	struct channel_entry *shared;
	struct pair *entries;
	uint32_t number;
};

/* From 1, so that a zeroed entry is unfilled. */
static inline uint32_t lap_of(uint64_t position)
{
	return (uint32_t)(position >> RING_SHIFT) + 1;
}

static inline struct pair *ring_entry(const struct ring *ring, uint64_t position)
{
	return &ring->entries[position % RING_SIZE];
}

static inline uint64_t ring_release_limit(const struct ring *ring, uint64_t tail)
{
	return tail - (tail && ring->number == RING_OF_STORE);
}

static inline struct seat_walk ring_side_seats(const struct ring *ring)
{
	return seat_walk(&ring->self->segment, &ring->shared->posters.first);
}

/* Those of its listeners. */
static inline struct seat_walk ring_seats(const struct ring *ring)
{
	return seat_walk(&ring->self->segment, &ring->shared->name.seats);
}

/* The ring of a table entry. -ENOENT if it has none yet. */
int ring_find(struct client *self, uint32_t number, struct ring *ring);

/* The same, making it if need be. */
int ring_open(struct client *self, const struct name_place *place, struct ring *ring);

/* Whether a post has taken the position, in this lap or so long ago that it has been lapped. */
bool ring_is_filled(const struct ring *ring, uint64_t position);

/* Make a seat listen from the tail on, which goes into *tail. */
int ring_listen(const struct ring *ring, struct channel_seat *seat, uint64_t listener,
		uint64_t *tail);

/* What the tail was at some moment during the call. `known` is no later than the tail. */
int ring_tail(const struct ring *ring, uint64_t known, uint64_t *tail);

/* Lower *limit so that every position up to it has memory behind it, and `tail` lies below it. */
int ring_back(const struct ring *ring, uint64_t tail, uint64_t *limit);

/* Where the listeners are. */
struct survey {
	uint64_t tail;
	/* The lowest cursor of a living lossless listener, or else the tail and no seat. */
	uint64_t slowest;
	struct channel_seat *slowest_seat;
	uint64_t slowest_listener;
};

/* Also advances `head`, and releases the payloads that no listener can still read. */
int ring_survey(const struct ring *ring, uint64_t known, struct survey *survey);

static inline uint64_t listener_of(uint64_t client, bool lossy)
{
	return client << 1 | lossy;
}

static inline uint64_t listener_id(uint64_t listener)
{
	return listener >> 1;
}

static inline bool listener_is_lossy(uint64_t listener)
{
	return listener & 1;
}

#endif
