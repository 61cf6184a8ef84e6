/* Waiting without the GIL, while Python's signal handlers still run. */
#ifndef NATIVE_WAIT_H
#define NATIVE_WAIT_H

#include "turn.h"

/* One call of the library's. It may run without the GIL. */
typedef int attempt_fn(struct handle *handle, void *arguments, int64_t timeout);

enum manner { KEEP_TURN, GIVE_WAY };

/*
 * For a wait that loses nothing by starting again. It takes a turn, which the caller must end
 * unless the result is RAISED. With GIVE_WAY, another thread that wants a turn gets it at once.
 */
int wait_in_slices(struct handle *handle, attempt_fn *attempt, void *arguments, int64_t timeout,
		   enum manner manner);

/* For a wait that must keep its place. The caller has the turn, and keeps it. */
int wait_in_place(struct handle *handle, attempt_fn *attempt, void *arguments, int64_t timeout);

/* wait_in_slices() for an attempt that gives nothing back. */
PyObject *wait_for_room(struct handle *handle, attempt_fn *attempt, void *arguments,
			int64_t timeout);

#endif
