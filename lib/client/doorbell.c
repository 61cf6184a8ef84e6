#include "client/doorbell.h"

#include "client/checker.h"
#include "os/knock.h"
#include "segment/arena.h"

#include <limits.h>

#define FINE_SIZE(width) ((UINT64_C(1) << (width)) / CHAR_BIT)

enum { KNOCKER_NONE, KNOCKER_OPENING, KNOCKER_OPEN };

/* Opened on first use, since most clients never need it. A thread that loses the race does without.
 */
static bool has_knocker(struct client *self)
{
	if (load32(&self->knocker_state) == KNOCKER_NONE &&
	    cas32(&self->knocker_state, KNOCKER_NONE, KNOCKER_OPENING))
		store32(&self->knocker_state,
			descriptor_open_socket(&self->knocker) == 0 ? KNOCKER_OPEN : KNOCKER_NONE);
	return load32(&self->knocker_state) == KNOCKER_OPEN;
}

void doorbell_ring(struct client *self, struct doorbell *doorbell)
{
	uint32_t debt = bell_claim(&doorbell->polling);

	if (debt) {
		if (!has_knocker(self) || !knock(&self->knocker, load(&doorbell->address)))
			futex_bump(&doorbell->relay);
		bell_settle(&doorbell->polling, debt);
	}
	bell_ring(&doorbell->sleeping);
}

int doorbell_set_width(struct client *self, unsigned width, word **fine)
{
	struct client_slot *slot = self->slot;

	if (width > DOORBELL_WIDTH) {
		void *bits;
		int rc = arena_provide(&self->segment, &slot->fine_bits, FINE_SIZE(FINE_WIDTH_MAX),
				       ARENA_SPARSE, &bits);

		if (rc == 0)
			rc = segment_back(&self->segment, segment_offset(&self->segment, bits),
					  FINE_SIZE(width));
		if (rc < 0)
			return rc;
		*fine = bits;
	}
	store32(&slot->doorbell.width, width);
	full_fence(); /* width:A */
	return 0;
}

/* NULL if they are damaged. Once backed they stay so, for whoever resumes with an old width. */
static word *fine_bits_of(struct client *self, struct client_slot *slot, unsigned width)
{
	return width >= FINE_WIDTH_MIN && width <= FINE_WIDTH_MAX
		       ? segment_follow(&self->segment, &slot->fine_bits, FINE_SIZE(FINE_WIDTH_MAX))
		       : NULL;
}

void doorbell_check(struct client *self, struct checker *checker)
{
	for (uint32_t number = 0; number < client_slot_count(self); number++) {
		struct client_slot *slot = client_slot_of(self, number);
		unsigned width = slot ? load32(&slot->doorbell.width) : 0;

		if (width > DOORBELL_WIDTH && !fine_bits_of(self, slot, width))
			checker_note(checker,
				     fail_damaged("client slot %u has a doorbell without its bits",
						  number));
	}
}

static void mark_seat(struct client *self, struct client_slot *slot, const struct seat *seat)
{
	unsigned width = load32(&slot->doorbell.width); /* width:B */
	word *fine = fine_bits_of(self, slot, width);

	if (fine)
		group_mark(fine, doorbell_group(self, seat, width));
	group_mark(slot->doorbell.ready, doorbell_group(self, seat, DOORBELL_WIDTH));
}

void summons_answer(struct client *self, struct seat *seat)
{
	uint32_t summons = load32(&seat->summons);
	struct client_slot *slot = client_slot(self, load(&seat->owner));

	if (slot) {
		mark_seat(self, slot, seat);
		doorbell_ring(self, &slot->doorbell);
	}
	cas32(&seat->summons, summons, summons & ~SUMMONS_ARMED);
}

void summon_all(struct client *self, struct bell *polled, const word *first_seat)
{
	struct seat_walk walk = seat_walk(&self->segment, first_seat);
	uint32_t debt = bell_claim(polled);
	struct seat *seat;

	if (!debt)
		return;
	for_each_seat(seat, walk)
		summon(self, seat);
	bell_settle(polled, debt);
}
