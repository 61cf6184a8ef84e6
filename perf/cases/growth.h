/* The time for each unit of a job, against that in a job a tenth as large. Each has a new bus. */
#ifndef PERF_GROWTH_H
#define PERF_GROWTH_H

#include "cases.h"

struct job {
	struct shmbus *bus;
	unsigned count;
	/* Room for `count`. */
	void **handles;
};

/* Valid until the next call. */
const char *name_of(unsigned number);

/* The run ends unless it has this type and this error. */
struct shmbus_event next_event(struct job *job, enum shmbus_event_type type, int error);

void against_a_tenth(const struct benchmark *benchmark, struct result *result);

/* Twice as long allows for the larger job's falling out of the processor's caches. */
#define GROWTH(job, size) against_a_tenth, .work = (job), .count = (size), .within = 2

#endif
