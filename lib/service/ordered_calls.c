#include "service/ordered_calls.h"

#include "os/error.h"
#include "os/tree.h"

#include <stdlib.h>

struct search {
	uint64_t client;
	struct ordered_call *calls;
	size_t count;
	size_t capacity;
};

static int read_slot(void *context, void *record, uint32_t)
{
	struct search *search = context;
	struct call_slot *slot = record;
	struct ordered_call call = { .ticket = load(&slot->ticket), /* slot:B */
				     .client = search->client,
				     .slot = slot };

	call.order = load(&slot->order);
	call.deadline = (int64_t)load(&slot->deadline);
	if (!call.ticket || load(&slot->ticket) != call.ticket)
		return 0;
	if (search->count == search->capacity) {
		struct ordered_call *grown =
			reallocarray(search->calls, 2 * search->count + 1, sizeof(call));

		if (!grown)
			return fail_no_memory();
		search->calls = grown;
		search->capacity = 2 * search->count + 1;
	}
	search->calls[search->count++] = call;
	return 0;
}

int ordered_calls_find(const struct membership *member, struct ordered_call **calls, size_t *count)
{
	struct client *self = member->self;
	struct seat_walk walk = seat_walk(&self->segment, &member->entry->name.seats);
	struct search search = {};
	struct service_seat *seat;
	int rc = 0;

	while (rc == 0 && (seat = seat_next(&walk))) {
		struct pool *slots;
		enum role role;

		search.client = seat_member(self, seat, &role);
		if (!search.client || role != ROLE_CALLER)
			continue;
		slots = seat_slots(self, seat);
		rc = slots ? pool_visit(&self->segment, slots, &slot_shape, read_slot, &search)
			   : -EUCLEAN;
	}
	if (search.count)
		qsort(search.calls, search.count, sizeof(*search.calls), by_number);
	*calls = search.calls;
	*count = search.count;
	return rc < 0 ? rc : walk.error;
}
