#include "client/seat.h"

#include "os/error.h"
#include "segment/arena.h"

#include <sys/param.h>

/* A list up to this long is searched from its start, and grows only if it is full. */
#define SHORT_LIST 64
#define HAND_INDEX_BITS 16

static size_t seat_size(const struct seat_list *list)
{
	return list->seat_size ? list->seat_size : SEAT_SIZE;
}

static uint64_t hand_at(struct client *self, const struct seat *seat, unsigned index)
{
	return segment_offset(&self->segment, seat) / CACHE_LINE << HAND_INDEX_BITS | index;
}

static bool try_take(struct client *self, const struct seat_list *list, struct seat *seat)
{
	uint64_t owner = load(&seat->owner);

	if (owner == self->id || !client_is_gone(self, owner) ||
	    (list->is_clear && !list->is_clear(self, list->entry, seat)) ||
	    !cas(&seat->owner, owner, self->id))
		return false;
	if (load32(&seat->summons) & SUMMONS_ARMED)
		clear_bits32(&seat->summons, SUMMONS_ARMED);
	return true;
}

/*
 * Search from `seat`, which is number `index`. -EAGAIN at the limit; and, for a search from the
 * middle, before growing the list past a power of two. So a take passes few seats on average, and
 * a list stays within twice its peak use.
 */
static int search(struct client *self, const struct seat_list *list, void *seat, unsigned index,
		  struct seat **taken)
{
	bool is_partial = index != 0;

	while (!try_take(self, list, seat)) {
		word *link = &((struct seat *)seat)->next;
		int rc;

		if (++index >= SEAT_LIMIT || (is_partial && powerof2(index) && !load(link)))
			return -EAGAIN;
		rc = arena_provide(&self->segment, link, seat_size(list), ARENA_BACKED, &seat);
		if (rc < 0)
			return rc;
	}
	if (list->hand && (index >= SHORT_LIST || load(list->hand)))
		store(list->hand, index < SHORT_LIST ? 0 : hand_at(self, seat, index));
	*taken = seat;
	return 0;
}

int seat_take(struct client *self, const struct seat_list *list, struct seat **taken)
{
	uint64_t hand = list->hand ? load(list->hand) : 0;
	int rc = -EAGAIN;
	void *seat;

	if (unlikely(hand)) {
		seat = segment_at(&self->segment, (hand >> HAND_INDEX_BITS) * CACHE_LINE,
				  seat_size(list), 1);
		rc = seat ? search(self, list, seat, hand % (1u << HAND_INDEX_BITS), taken)
			  : -EUCLEAN;
	}
	if (rc != -EAGAIN)
		return rc;
	rc = arena_provide(&self->segment, list->first, seat_size(list), ARENA_BACKED, &seat);
	if (rc == 0)
		rc = search(self, list, seat, 0, taken);
	if (rc == -EAGAIN)
		return fail(-ENFILE, "the name has reached its limit of %d open handles",
			    SEAT_LIMIT);
	return rc;
}

int seat_check_list(struct client *self, const word *first, const word *hand)
{
	struct seat_walk walk = seat_walk(&self->segment, first);
	uint64_t unfound = load(hand);
	struct seat *seat;

	for (unsigned index = 0; (seat = seat_next(&walk)); index++)
		if (unfound == hand_at(self, seat, index))
			unfound = 0;
	return walk.error || !unfound
		       ? walk.error
		       : fail_damaged("a search for a seat would start off its list");
}

int seat_check_all_vacant(struct client *self, const word *first)
{
	struct seat_walk walk = seat_walk(&self->segment, first);
	struct seat *seat;

	for_each_seat(seat, walk)
		if (!client_is_gone(self, load(&seat->owner)))
			return -EAGAIN;
	return walk.error;
}
