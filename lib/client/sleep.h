/* Sleeping until an event changes, a client ends, or the handle is interrupted. */
#ifndef CLIENT_SLEEP_H
#define CLIENT_SLEEP_H

#include "client/handle.h"

struct sleep {
	struct handle *handle;
	struct watch watches[FUTEX_WATCH_MAX];
	unsigned count;
	unsigned first_life;
	/* One of the clients has ended already, or there was no room to watch it. */
	bool is_over;
	bool overflows;
};

/* The first event is the one that is slept on without futex_waitv.
 */
void sleep_begin(struct sleep *sleep, struct handle *handle, const struct watch *events,
		 unsigned count);

/* Before any life is added. Once events fill half of the room, it does nothing. */
void sleep_add_event(struct sleep *sleep, struct watch event);

/* 0 stands for no client. */
void sleep_add_life(struct sleep *sleep, uint64_t client);

/* `until` is monotonic. It may end early. */
void sleep_until(struct sleep *sleep, int64_t until);

/* All three, for one event and one client. */
void handle_sleep(struct handle *handle, struct watch event, uint64_t peer, int64_t until);

#endif
