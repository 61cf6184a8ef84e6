/* Time in nanoseconds, and deadlines. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include <shmbus/bus.h>
#include <sys/param.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline int64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ .tv_sec = ns / SECOND, .tv_nsec = ns % SECOND };
}

static inline int64_t time_after(int64_t start, int64_t span)
{
	return span > SHMBUS_FOREVER - start ? SHMBUS_FOREVER : start + span;
}

/* A signal may cut it short. */
static inline void nap(int64_t ns)
{
	struct timespec span = to_timespec(ns);

	nanosleep(&span, NULL);
}

/* A call's timeout. It starts when first asked for, so a call that need not wait reads no clock. */
struct deadline {
	int64_t timeout;
	int64_t end;
};

static inline int64_t deadline_end(struct deadline *deadline)
{
	if (!deadline->end)
		deadline->end = deadline->timeout == SHMBUS_FOREVER
					? SHMBUS_FOREVER
					: time_after(clock_now(), deadline->timeout);
	return deadline->end;
}

/* When a step of at most `span` must end. */
static inline int64_t deadline_step(struct deadline *deadline, int64_t span)
{
	int64_t end = deadline_end(deadline);
	int64_t step = time_after(clock_now(), span);

	return MIN(end, step);
}

/* The timeout for the next wait. It is 0 only if the whole was, since 0 gives another error. */
static inline int64_t deadline_left(const struct deadline *deadline)
{
	int64_t left;

	if (!deadline->end)
		return deadline->timeout;
	left = deadline->end - clock_now();
	return MAX(left, 1);
}

static inline int deadline_passed(struct deadline *deadline)
{
	if (!deadline->timeout || deadline->timeout == SHMBUS_FOREVER)
		return !deadline->timeout;
	return deadline_end(deadline) <= clock_now();
}

#endif
