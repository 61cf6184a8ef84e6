/* Monotonic times that mean the same in every process, whatever its time namespace. */
#ifndef OS_TIMEBASE_H
#define OS_TIMEBASE_H

#include <stdint.h>

/* How far clock_now() is ahead of the machine's own clock. Times are shared less this. */
int64_t timebase_offset(void);

#endif
