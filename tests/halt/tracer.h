/* Controlling one thread of a child instruction by instruction, with ptrace on x86-64. */
#ifndef HALT_TRACER_H
#define HALT_TRACER_H

#include "child.h"

#include <glib.h>

/* In the child, around the code of interest. */
void trace_begin(void);
void trace_end(void);

/* The moment before the `visit`th execution of an instruction. */
struct halt_point {
	uintptr_t address;
	unsigned visit;
	/* The instruction before it changed the bus's file, or was a system call. */
	bool follows_change;
};

/* Each of the rest takes a child that is about to call trace_begin(). */

/*
 * Single-step it to trace_end(), and let it go. The points are every instruction of the library,
 * and those before and after any change that the C library makes for it. Of the passes through one
 * instruction only the first few count, unless they make a change.
 */
GArray *trace_points(struct child *child);

/* Leave it stopped at a point, as by SIGSTOP. False, and it runs on, if it took another path. */
bool trace_halt_at(struct child *child, struct halt_point point);

/* Leave it stopped after this many instructions, or at trace_end(). */
void trace_halt_after(struct child *child, unsigned steps);

/* Make its `nth` system call that can fail do so, and let it go. False if it makes fewer. */
bool trace_fail_call(struct child *child, unsigned nth, int error);

#endif
