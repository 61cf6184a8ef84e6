/* Collects the broken invariants that each layer's check finds. */
#ifndef CLIENT_CHECKER_H
#define CLIENT_CHECKER_H

#include "os/error.h"

#include <shmbus/bus.h>

struct checker {
	void (*report)(void *context, const char *problem);
	void *context;
	unsigned problems;
};

/* Record the last error if `rc` says that the bus is damaged. */
static inline void checker_note(struct checker *checker, int rc)
{
	if (rc != -EUCLEAN)
		return;
	checker->problems++;
	if (checker->report)
		checker->report(checker->context, shmbus_last_error());
}

#endif
