/* The library's handles are for one thread at a time, so Python's threads take turns. */
#ifndef NATIVE_TURN_H
#define NATIVE_TURN_H

#include "handle.h"

/* Wait for a turn with the prepared handle, or else raise. A timeout of 0 is no reason to fail. */
bool turn_begin(struct handle *handle, int64_t timeout);
/* The same for a wait that goes on, to which other waits do not give way. */
bool turn_resume(struct handle *handle, int64_t timeout);
void turn_end(struct handle *handle);

/* Whether a thread is waiting in turn_begin(). */
bool turn_is_wanted(const struct handle *handle);

static inline PyObject *turn_return(struct handle *handle, PyObject *result)
{
	turn_end(handle);
	return result;
}

#endif
