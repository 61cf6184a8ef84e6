/* Telling a person at a terminal for whom a lock has been waiting. */
#ifndef BUSCTL_NOTICE_H
#define BUSCTL_NOTICE_H

#include <shmbus.h>

/* On a thread, since the waiter would lose its place by returning. NULL if there is no terminal. */
struct notice *notice_begin(struct shmbus *bus);

void notice_end(struct notice *notice);

#endif
