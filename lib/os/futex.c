#include "os/futex.h"

#include "os/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Spelled out so that a build on older kernel headers still uses the call where it exists. */
#define SYSCALL_FUTEX_WAITV 449
#define WAITV_32_BITS 2

struct waitv_item {
	uint64_t value;
	uint64_t address;
	uint32_t flags;
	uint32_t reserved;
};

void futex_sleep(struct watch watch, int64_t until)
{
	struct timespec end = to_timespec(until);

	syscall(SYS_futex, watch.address, FUTEX_WAIT_BITSET, watch.seen,
		until == SHMBUS_FOREVER ? NULL : &end, NULL, FUTEX_BITSET_MATCH_ANY);
}

void futex_sleep_any(const struct watch *watches, unsigned count, int64_t until,
		     int64_t poll_interval)
{
	struct waitv_item items[FUTEX_WATCH_MAX];
	struct timespec end = to_timespec(until);
	int64_t next_poll;

	for (unsigned i = 0; i < count; i++)
		items[i] = (struct waitv_item){ .value = watches[i].seen,
						.address = (uintptr_t)watches[i].address,
						.flags = WAITV_32_BITS };
	if (syscall(SYSCALL_FUTEX_WAITV, items, count, 0, &end, CLOCK_MONOTONIC) >= 0 ||
	    errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR)
		return;
	next_poll = clock_now() + poll_interval;
	futex_sleep(watches[0], MIN(until, next_poll));
}

void futex_wake_all(const word32 *address)
{
	int saved = errno;

	syscall(SYS_futex, address, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
	errno = saved;
}
