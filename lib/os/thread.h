/* The library's own threads. */
#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>

/* With every signal blocked, so that the program's handlers never run there. Returns an errno. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* The core that this thread runs on now, from 1. */
static inline uint32_t thread_core(void)
{
	return (uint32_t)sched_getcpu() + 1;
}

#endif
