/* What every case needs: pinned processes, a clock, and percentiles. A failure ends the run. */
#ifndef PERF_HARNESS_H
#define PERF_HARNESS_H

#include <shmbus.h>
#include <stdatomic.h>
#include <sys/types.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Picks the cores, and makes the private folder that holds every bus, socket and lock file. */
void harness_begin(const char *disk_parent);
void harness_end(void);

/* Give up if a signal has asked the run to end. */
void harness_check_signals(void);

/* Valid until the next call. The first is in memory, and the second in `disk_parent`, if that was
 * given. */
const char *scratch_path(const char *name);
const char *disk_path(const char *name);

[[noreturn]] void give_up(const char *what);

static inline void require(bool condition, const char *what)
{
	if (!condition)
		give_up(what);
}

/* For the result of a shmbus call. */
void must(int rc);

struct shmbus *open_scratch_bus(void);

/* Zeroed memory that children share. */
void *shared_new(size_t size);
/* The same in a scratch file, for processes that open it by name. */
void *shared_file(const char *name, size_t size);
void shared_free(void *memory, size_t size);

/* Run `body` in a child pinned to the first or second core, by the parity of `number`. */
pid_t spawn(unsigned number, void (*body)(void *context, unsigned number), void *context);
void await_success(pid_t child);

/* For a child that stays until then. */
void dismiss(pid_t child);

/* Let this process, and the threads that it starts, use both cores. */
void unpin(void);
void pin(unsigned number);

/* While this is on, every number stands for the first core. */
void crowd(bool onto_one_core);

/* Spawn `count` children and wait for them all. */
void run_processes(unsigned count, void (*body)(void *context, unsigned number), void *context);

/* Wait until `count` processes have come here. */
void meet(atomic_uint *arrived, unsigned count);

int epoll_on(int fd);
void await_readable(int epoll);

static inline int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Sorts the samples. */
double percentile(double *samples, size_t count, double percent);

#endif
