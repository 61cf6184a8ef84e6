#include "client/sleep.h"

#include <string.h>

#define EVENTS_MAX (FUTEX_WATCH_MAX / 2)

void sleep_begin(struct sleep *sleep, struct handle *handle, const struct watch *events,
		 unsigned count)
{
	sleep->handle = handle;
	memcpy(sleep->watches, events, count * sizeof(*events));
	sleep->watches[count] = (struct watch){ &handle->interrupts, 0 };
	sleep->count = sleep->first_life = count + 1;
	sleep->is_over = sleep->overflows = false;
}

void sleep_add_event(struct sleep *sleep, struct watch event)
{
	if (sleep->count < EVENTS_MAX)
		sleep->watches[sleep->count++] = event;
	sleep->first_life = sleep->count;
}

void sleep_add_life(struct sleep *sleep, uint64_t client)
{
	if (!client)
		return;
	if (sleep->count == FUTEX_WATCH_MAX)
		sleep->overflows = true;
	else if (client_watch(handle_client(sleep->handle), client, &sleep->watches[sleep->count]))
		sleep->count++;
	else
		sleep->is_over = true;
}

void sleep_until(struct sleep *sleep, int64_t until)
{
	if (sleep->is_over)
		return;
	if (sleep->overflows)
		until = MIN(until, clock_now() + DEATH_POLL);
	futex_sleep_any(sleep->watches, sleep->count, until,
			sleep->count > 2 ? DEATH_POLL : INTERRUPT_POLL);
	for (unsigned i = sleep->first_life; i < sleep->count; i++)
		life_pass_wake_on(sleep->watches[i]);
}

void handle_sleep(struct handle *handle, struct watch event, uint64_t peer, int64_t until)
{
	struct sleep sleep;

	sleep_begin(&sleep, handle, &event, 1);
	sleep_add_life(&sleep, peer);
	sleep_until(&sleep, until);
}
