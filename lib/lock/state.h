/*
 * The shared state of a lock, and the one way to change it.
 *
 * Each handle has a seat, whose status is IDLE, WAITING or HELD. The entry's state counts holders
 * and waiters, and records the latest change to any seat. Every change is one double-width CAS on
 * that state, so there is no guard for a process to die or stop inside. Copying the change into
 * the seat is a second step, which anyone performs before making the next change.
 *
 * Each change has a stamp, greater than the last. A waiter's stamp is its place in the queue, and a
 * holder's is its fencing token. The second step only raises words that start with the stamp, so a
 * helper that resumes late does nothing.
 *
 * A handle that takes again a lock that it left free, with no change between, swaps only the
 * stamp's word, at half the cost. The word's top bits then say that the seat holds, and how.
 * Releasing such a hold clears them, which leaves the rest of the state as it was.
 *
 * With the latest change applied:
 *   waiters == the seats that are WAITING
 *   holders == the seats that are HELD with a stamp >= stolen_at; at most 1 if exclusive
 *
 * grant:A (the CAS, then raising the status) pairs with grant:B (loading either): what was written
 * before a release is there for the next holder.
 */
#ifndef LOCK_STATE_H
#define LOCK_STATE_H

#include "client/doorbell.h"
#include "client/names.h"
#include "os/clock.h"

#include <shmbus/lock.h>

/* A seat's status is one of the first three. A THEFT makes it HELD and evicts all other holders. */
enum lock_phase { LOCK_IDLE, LOCK_WAITING, LOCK_HELD, LOCK_THEFT };
#define LOCK_PHASE_BITS 2
#define LOCK_STAMP_MAX (UINT64_MAX >> LOCK_PHASE_BITS)

#define RETAKEN (UINT64_C(1) << 63)
#define RETAKEN_EXCLUSIVE (UINT64_C(1) << 62)

#define WISH_EXCLUSIVE UINT64_C(1)
#define WISH_ORDERED UINT64_C(2)
#define WISH_BITS (WISH_EXCLUSIVE | WISH_ORDERED)

struct lock_seat {
	struct seat seat;
	/* The stamp, then the phase. */
	word status;
	/* The stamp of its grant, then that grant's enum shmbus_previous. */
	word news;
	/* A link that the leader layer uses. */
	word announcement;
	/* A time and WISH_ bits. By the owner while IDLE; whoever grants it moves the time on. */
	word wish;
	/* The line of the seat whose end it must be woken for. By the owner, or by that seat's. */
	word32 blocker;
	/* With WISH_ORDERED: drawn before each attempt to grant it, from its client's doorbell. */
	word32 ticket;
	/* See links.h. The stamp of the waiter ahead, and the lines of both neighbours' seats. */
	word ahead;
	word32 before;
	word32 behind;
	word32 spare[12];
};
ASSERT_SIZE(struct lock_seat, 128);

struct lock_entry {
	struct name_entry name;
	/* A struct lock_state. */
	struct pair state;
	/* The stamp of the latest theft. */
	word stolen_at;
	/* See links.h. Three stamps, and the lines of three seats. */
	word last_queued;
	word served;
	word32 head;
	word32 tail;
	word shared_until;
	word32 holder;
};
ASSERT_SIZE(struct lock_entry, 192);

struct lock_state {
	uint64_t stamp;
	union {
		uint64_t bits;
		struct {
			uint64_t holders : 14;
			uint64_t waiters : 14;
			uint64_t exclusive : 1;
			/* enum shmbus_previous, and whether no grant has passed it on yet. */
			uint64_t previous : 2;
			uint64_t untold : 1;
			/* The latest change: the seat's offset in cache lines, or 0, and its phase.
			 */
			uint64_t phase : 2;
			uint64_t seat : 30;
		};
	};
};
ASSERT_SIZE(struct lock_state, 16);

/* A lock, as one client sees it. */
struct lock_view {
	struct client *self;
	struct lock_entry *entry;
};

static inline uint64_t lock_status(uint64_t stamp, enum lock_phase phase)
{
	return stamp << LOCK_PHASE_BITS | (phase == LOCK_THEFT ? LOCK_HELD : phase);
}

static inline uint64_t status_stamp(uint64_t status)
{
	return status >> LOCK_PHASE_BITS;
}

static inline unsigned status_phase(uint64_t status)
{
	return status % (1u << LOCK_PHASE_BITS);
}

/* The coarse clock is the one that an uncontended acquire can afford. */
static inline uint64_t wish_now(uint64_t bits)
{
	return ((uint64_t)clock_read(CLOCK_REALTIME_COARSE) & ~WISH_BITS) | (bits & WISH_BITS);
}

static inline bool wants_exclusive(const struct lock_seat *seat)
{
	return load(&seat->wish) & WISH_EXCLUSIVE;
}

static inline void lock_wake(struct lock_view lock, struct lock_seat *seat)
{
	bell_ring(&seat->seat.bell);
	summon(lock.self, &seat->seat);
}

static inline uint64_t lock_seat_line(struct lock_view lock, const struct lock_seat *seat)
{
	return segment_offset(&lock.self->segment, seat) / CACHE_LINE;
}

static inline struct seat_walk lock_seats(struct lock_view lock)
{
	return seat_walk(&lock.self->segment, &lock.entry->name.seats);
}

struct lock_state lock_read_retaken(struct pair_value seen);

/* The state, whose latest change may not have been applied yet. */
static inline struct lock_state lock_peek(struct lock_view lock)
{
	struct pair_value seen = pair_load(&lock.entry->state); /* grant:B */

	if (unlikely(seen.version & ~LOCK_STAMP_MAX))
		return lock_read_retaken(seen);
	return (struct lock_state){ .stamp = seen.version, .bits = seen.value };
}

int lock_apply(struct lock_view lock, struct lock_state state);

/* The state with its latest change applied, as lock_commit() needs it. */
static inline int lock_read(struct lock_view lock, struct lock_state *state)
{
	*state = lock_peek(lock);
	return lock_apply(lock, *state);
}

/* The state after `now`, in which `seat` enters `phase`; the caller adjusts the counts. */
static inline struct lock_state lock_change(struct lock_view lock, struct lock_state now,
					    const struct lock_seat *seat, enum lock_phase phase)
{
	now.stamp++;
	now.seat = seat ? lock_seat_line(lock, seat) : 0;
	now.phase = phase;
	return now;
}

static inline bool lock_commit(struct lock_view lock, struct lock_state now, struct lock_state next)
{
	struct pair *shared = &lock.entry->state;
	struct pair_value seen = { load(&shared->version), load(&shared->value) };

	/* No two states have the same stamp. */
	return (seen.version & LOCK_STAMP_MAX) == now.stamp &&
	       pair_cas(shared, seen, (struct pair_value){ next.stamp, next.bits }); /* grant:A */
}

/* The same for a change that needs only the stamp's word. */
static inline bool lock_commit_stamp(struct lock_view lock, uint64_t now, uint64_t next)
{
	word *shared = &lock.entry->state.version;

	return load(shared) == now && cas(shared, now, next); /* grant:A */
}

/* These three take a peeked state, and so serve readers that may not write. */
static inline uint64_t lock_stolen_at(struct lock_view lock, struct lock_state state)
{
	return state.phase == LOCK_THEFT ? state.stamp : load(&lock.entry->stolen_at);
}

static inline uint64_t lock_seat_status(struct lock_view lock, struct lock_state state,
					const struct lock_seat *seat)
{
	/* A lock in a hot loop is seen only this way, since its seat is always ahead. */
	return lock_seat_line(lock, seat) == state.seat ? lock_status(state.stamp, state.phase)
							: load(&seat->status);
}

static inline bool lock_is_active(struct lock_view lock, struct lock_state state, uint64_t status)
{
	return status_phase(status) == LOCK_WAITING ||
	       (status_phase(status) == LOCK_HELD &&
		status_stamp(status) >= lock_stolen_at(lock, state));
}

static inline bool lock_was_stolen(struct lock_view lock, uint64_t token)
{
	return token < lock_stolen_at(lock, lock_peek(lock));
}

static inline bool lock_fits(struct lock_state state, bool exclusive)
{
	return !state.holders || (!exclusive && !state.exclusive);
}

static inline struct lock_state lock_with_grant(struct lock_view lock, struct lock_state now,
						const struct lock_seat *seat, bool exclusive)
{
	struct lock_state next = lock_change(lock, now, seat, LOCK_HELD);

	next.holders++;
	next.exclusive = exclusive;
	next.untold = false;
	return next;
}

static inline struct lock_state lock_with_hold_ended(struct lock_view lock, struct lock_state now,
						     const struct lock_seat *seat,
						     enum shmbus_previous how)
{
	struct lock_state next = lock_change(lock, now, seat, LOCK_IDLE);

	next.holders--;
	/* One reader's clean release must not hide another's death. */
	if (!now.untold || now.previous != SHMBUS_PREVIOUS_DIED)
		next.previous = how;
	next.untold = true;
	return next;
}

#endif
