/* Ending the program, on a signal or a failure in any thread. */
#ifndef BRIDGE_STOP_H
#define BRIDGE_STOP_H

#include <shmbus.h>

/* Call it before starting any thread: they must not get signals, which fail the client's reads. */
void stop_begin(void);

/* A request cancels this bus's wait for an event. NULL before the bus is closed. */
void stop_cancels_events_of(struct shmbus *bus);

/* The first status but 0 stands. The process is ended by force if it has not left in 5 s. */
void stop_request(int status);

bool stop_is_requested(void);
int stop_status(void);

#endif
