/*
 * A life mutex: a robust, process-shared pthread mutex that a thread of our own holds for as long
 * as a client exists. When that thread ends, however it ends, the kernel marks the mutex's futex
 * word FUTEX_OWNER_DIED, the state that a locker would get as EOWNERDEAD, and wakes one sleeper.
 *
 * Others only read the word and sleep on it. They never lock the mutex: a contender killed in
 * another PID namespace, with the owner's thread id, would have the kernel declare the owner dead.
 * The owner never unlocks it either, since glibc would follow list pointers kept in shared memory.
 */
#ifndef OS_LIFE_H
#define OS_LIFE_H

#include "os/futex.h"

#include <linux/futex.h>
#include <pthread.h>

#ifndef __GLIBC__
#error "shmbus reads the futex word of glibc's pthread_mutex_t"
#endif

union life_mutex {
	pthread_mutex_t mutex;
	char padding[CACHE_LINE];
};

struct life {
	union life_mutex *mutex;
	pthread_t thread;
	word32 phase;
	int error;
};

/* Returns once the mutex, which no other process may be using, is made anew and held. */
int life_begin(struct life *life, union life_mutex *mutex);

/* Returns once the kernel has marked the mutex. */
void life_end(struct life *life);

static inline struct watch life_watch(const union life_mutex *mutex)
{
	return futex_sample((const word32 *)&mutex->mutex.__data.__lock);
}

static inline bool life_has_ended(struct watch watch)
{
	return watch.seen & FUTEX_OWNER_DIED;
}

/* Call after sleeping on a life: the kernel's one wake-up may have come here. */
static inline void life_pass_wake_on(struct watch watch)
{
	if (load32(watch.address) != watch.seen)
		futex_wake_all(watch.address);
}

#endif
