/* Locking and handover, for shmbus and for its peers. */
#ifndef PERF_LOCKS_H
#define PERF_LOCKS_H

#include <sys/types.h>

struct locker {
	const char *name;
	void *(*open)(void);
	void (*lock)(void *handle);
	void (*unlock)(void *handle);
	void (*close)(void *handle);
	/* As for a transport. */
	pid_t (*start_server)(void);
};

extern const struct locker shmbus_locker;
extern const struct locker shmbus_shared_locker;
/* Opens and closes a handle around each hold. */
extern const struct locker shmbus_by_name_locker;
/* Two handles take turns, so that neither finds the lock as it left it. */
extern const struct locker shmbus_in_turn_locker;
extern const struct locker flock_locker;
/* Process-shared: a robust mutex, and a rwlock for reading. */
extern const struct locker mutex_locker;
extern const struct locker rwlock_locker;

/* Nanoseconds for a lock and an unlock. */
double measure_uncontended(const struct locker *locker);

/* Nanoseconds from one acquisition to the next, while processes compete in a loop. */
struct contention {
	double acquisition;
	/* To the next by another process. */
	double handoff;
};
struct contention measure_contended(const struct locker *locker, unsigned processes);

/* Median nanoseconds from killing the holder, or its release, until a sleeping waiter runs. */
double measure_handover(const struct locker *locker, bool by_kill);

#endif
