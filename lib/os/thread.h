/* The library's own threads. */
#ifndef OS_THREAD_H
#define OS_THREAD_H

#include <pthread.h>

/* With every signal blocked, so that the program's handlers never run there. Returns an errno. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
