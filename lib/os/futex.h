/* Sleeping on words in memory, shared or private. */
#ifndef OS_FUTEX_H
#define OS_FUTEX_H

#include "os/atomic.h"

#define FUTEX_WATCH_MAX 3

/* A word, and the value at which the caller last saw it. */
struct watch {
	const word32 *address;
	uint32_t seen;
};

/* `until` is monotonic, or SHMBUS_FOREVER. Either sleep may end early for no reason. */
void futex_sleep(struct watch watch, int64_t until);

/*
 * Sleep until any of the words is woken. Where the kernel has no futex_waitv, only the first is
 * slept on, and for at most `poll_interval`, so that the caller looks at the others.
 */
void futex_sleep_any(const struct watch *watches, unsigned count, int64_t until,
		     int64_t poll_interval);

/* Async-signal-safe, and keeps errno. */
void futex_wake_all(const word32 *address);

#endif
