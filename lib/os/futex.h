/* Sleeping on words in memory, shared or private. */
#ifndef OS_FUTEX_H
#define OS_FUTEX_H

#include "os/atomic.h"

/* The kernel's limit. */
#define FUTEX_WATCH_MAX 128

/* A word, and the value at which the caller last saw it. */
struct watch {
	const word32 *address;
	uint32_t seen;
};

static inline struct watch futex_sample(const word32 *address)
{
	return (struct watch){ address, load32(address) };
}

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

/* Change the word, and wake them. */
static inline void futex_bump(word32 *address)
{
	fetch_add32(address, 1);
	futex_wake_all(address);
}

#endif
