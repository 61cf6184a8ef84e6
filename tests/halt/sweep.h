/* Running one operation again and again, each time halted one instruction later. */
#ifndef HALT_SWEEP_H
#define HALT_SWEEP_H

#include "test.h"
#include "tracer.h"

enum fate {
	KILLED = 1,
	/* It is resumed once the others have done their work. */
	STOPPED = 2,
	/* The same, and that work includes a steal. */
	ROBBED = 4,
	/* After a change only: then whoever comes upon what it left is killed half-way too. */
	KILLED_TWICE = 8,
};

struct scenario {
	/* Those that it has besides being killed and stopped. */
	unsigned more_fates;
	/* Each of these gets a new bus. `set_up` may be NULL. */
	void (*set_up)(void);
	/* In the child, which calls trace_begin() and trace_end() around the operation. */
	void (*victim)(void *unused);
	/* Once the child is ready, before it goes on. May be NULL. */
	void (*before)(struct child *victim);
	/* Work while the victim is dead or stopped, then check the outcome. */
	void (*judge)(enum fate fate);
};

/* In the child: let `before` run. */
void sweep_pause(void);

/* For a judge: let the victim run on, if it lives. NULL if it does not. */
struct child *sweep_resume(void);

/* Appends the number of halt points to the file that $SHMBUS_SWEEP_REPORT names. */
void sweep(const struct scenario *scenario);

#define SWEEP_SUITE(name)                                                                          \
	TestSuite(name, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 600)

#endif
