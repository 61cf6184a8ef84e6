#include "cache/reaper.h"

/* A keeper's neighbours end at this many that have keepers, or at as many as it can sleep on. */
#define KEEPERS_WATCHED 8
#define MEMBERS_WATCHED 56

/* Ticks are of the wall clock, which every namespace shares. About 65 us each. */
#define TICK_SHIFT 16
#define SEATS_PER_TICK 8
/* With BACKSTOP, still less than a second. */
#define SWEEP_REST_MAX ((uint32_t)(25 * MILLISECOND >> TICK_SHIFT))

/* The owner, if the seat is a living member's; or else 0. */
static uint64_t reap_seat(struct shmbus_cache *cache, struct cache_seat *seat, bool *any_is_dying)
{
	uint64_t mark, owner;

	if (!seat_marked_by(seat, &mark, &owner))
		return 0;
	if (client_is_alive(cache->member.self, owner))
		return owner;
	/* Until it is gone it may still be changing the source. */
	if (client_is_gone(cache->member.self, owner) &&
	    shmbus_cache_invalidate(cache, SHMBUS_EVERYTHING, NULL, 0) == 0)
		cas(&seat->mark, mark, 0);
	else
		*any_is_dying = true;
	return 0;
}

bool reap_neighbours(struct shmbus_cache *cache, struct sleep *sleep)
{
	const struct member *member = &cache->member;
	uint32_t changes = load32(&member->entry->changes);
	struct cache_seat *seat = member->seat;
	uint64_t owners[MEMBERS_WATCHED];
	unsigned count = 0, keepers = 0;
	bool any_is_dying = false;

	sleep_add_event(sleep, bell_arm(&seat->seat.bell));
	while (keepers < KEEPERS_WATCHED && count < MEMBERS_WATCHED &&
	       (seat = member_next_seat(member, seat))) {
		owners[count] = reap_seat(cache, seat, &any_is_dying);
		if (!owners[count])
			continue;
		sleep_add_event(sleep, bell_arm(&seat->seat.bell));
		keepers += load(&seat->keeps) != 0;
		count++;
	}
	for (unsigned i = 0; i < count; i++)
		sleep_add_life(sleep, owners[i] == member->self->id ? 0 : owners[i]);
	sleep->is_over |= load32(&member->entry->changes) != changes; /* change:B */
	return any_is_dying;
}

static uint32_t tick_now(void)
{
	return (uint32_t)(clock_read(CLOCK_REALTIME) >> TICK_SHIFT);
}

bool reap_all(struct shmbus_cache *cache)
{
	struct seat_walk walk = member_seats(&cache->member);
	uint32_t began = tick_now(), seats = 0;
	struct cache_seat *seat;
	bool any_is_dying = false;

	for_each_seat(seat, walk) {
		reap_seat(cache, seat, &any_is_dying);
		seats++;
	}
	store32(&cache->member.entry->next_sweep,
		began + MIN(seats / SEATS_PER_TICK, SWEEP_REST_MAX));
	return any_is_dying;
}

bool reap_all_is_due(const struct shmbus_cache *cache)
{
	uint32_t left = load32(&cache->member.entry->next_sweep) - tick_now();

	/* A time that is too far ahead has passed, or the clock has been set back. */
	return !left || left > SWEEP_REST_MAX;
}
