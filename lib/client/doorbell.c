#include "client/doorbell.h"

#include "os/knock.h"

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

void summons_answer(struct client *self, struct seat *seat)
{
	uint32_t summons = load32(&seat->summons);
	struct client_slot *slot = client_slot(self, load(&seat->owner));
	unsigned group = doorbell_group(self, seat);

	if (slot) {
		set_bits(&slot->doorbell.ready[group / 64], UINT64_C(1) << group % 64);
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
