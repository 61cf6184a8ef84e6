/* Deadlines on the monotonic clock, and the slices in which waits run. */
#ifndef NATIVE_DEADLINE_H
#define NATIVE_DEADLINE_H

#include "convert.h"

#include <stdckdint.h>
#include <time.h>

/* A signal does not end the library's waits, so Python's handlers get their chance this often. */
#define SLICE (100 * MILLISECOND)

static inline int64_t monotonic_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t deadline_after(int64_t timeout)
{
	int64_t deadline;

	return ckd_add(&deadline, monotonic_now(), timeout) ? SHMBUS_FOREVER : deadline;
}

/* 0 once it has passed. */
static inline int64_t deadline_slice(int64_t deadline)
{
	int64_t left = deadline - monotonic_now();

	return left > SLICE ? SLICE : left > 0 ? left : 0;
}

#endif
