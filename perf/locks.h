/* Locking and handover, for shmbus and for flock(2). */
#ifndef PERF_LOCKS_H
#define PERF_LOCKS_H

#include <stdbool.h>

struct locker {
	void *(*open)(void);
	void (*lock)(void *handle);
	void (*unlock)(void *handle);
	void (*close)(void *handle);
};

extern const struct locker shmbus_locker;
extern const struct locker shmbus_shared_locker;
/* Opens and closes a handle around each hold. */
extern const struct locker shmbus_by_name_locker;
extern const struct locker flock_locker;

/* Nanoseconds for a lock and an unlock. */
double measure_uncontended(const struct locker *locker);

/* Nanoseconds between one holder and a different one, while processes compete in a loop. */
double measure_contended(const struct locker *locker, unsigned processes);

/* Median nanoseconds from killing the holder, or its release, until a sleeping waiter runs. */
double measure_handover(const struct locker *locker, bool by_kill);

#endif
