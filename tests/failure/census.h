/* Counting what could leak. */
#ifndef FAILURE_CENSUS_H
#define FAILURE_CENSUS_H

#include <shmbus.h>

struct process_census {
	int blocks;
	int descriptors;
	int threads;
	/* Apart from the heap and the main stack, which do not shrink. */
	uint64_t mapped_bytes;
};

struct process_census census_of_process(void);

/* The client slots and seats that are not free for the next to take. */
struct bus_census {
	int slots;
	int seats;
};

struct bus_census census_of_bus(struct shmbus *bus);

#endif
