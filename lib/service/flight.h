/* Moving a caller's calls on. None of this waits. */
#ifndef SERVICE_FLIGHT_H
#define SERVICE_FLIGHT_H

#include "service/call.h"

/* Whether the leader that it last saw, or the lack of one, still stands. Safe from any thread. */
bool flight_leader_stands(struct shmbus_caller *caller);

/* Follow a handover, end the rests and the calls whose time is up, and send what can be sent. */
void flight_advance(struct shmbus_caller *caller, int64_t now);

/* The same after call_begin(). */
void flight_launch(struct shmbus_caller *caller, struct call *call, int64_t now);

/* When that must next be done, if nothing else happens. */
int64_t flight_next_due(struct shmbus_caller *caller);

/* Act on one reply. -EAGAIN if there is none. */
int flight_read_reply(struct shmbus_caller *caller);

#endif
