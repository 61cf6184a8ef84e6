/* Finding the ordered calls in flight, in their callers' slots. */
#ifndef SERVICE_ORDERED_CALLS_H
#define SERVICE_ORDERED_CALLS_H

#include "service/registry.h"

struct ordered_call {
	/* First, for by_number(). */
	uint64_t ticket;
	uint64_t order;
	/* On the machine's clock. */
	int64_t deadline;
	uint64_t client;
	struct call_slot *slot;
};

/* By ticket. The caller frees *calls, also after an error. */
int ordered_calls_find(const struct membership *member, struct ordered_call **calls, size_t *count);

#endif
