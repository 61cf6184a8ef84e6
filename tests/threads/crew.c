#include "scenario.h"

#include <linux/futex.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYSCALL_FUTEX_WAITV 449

struct member {
	struct crew *crew;
	pthread_t thread;
	atomic_int id;
	atomic_bool finished;
};

struct crew {
	crew_fn *work;
	void *context;
	unsigned count;
	struct member members[];
};

static void *serve(void *argument)
{
	struct member *member = argument;
	struct crew *crew = member->crew;

	atomic_store_explicit(&member->id, gettid(), memory_order_relaxed);
	crew->work(crew->context, (unsigned)(member - crew->members));
	atomic_store_explicit(&member->finished, true, memory_order_relaxed);
	return NULL;
}

struct crew *crew_start(unsigned count, crew_fn *work, void *context)
{
	struct crew *crew = g_malloc0(sizeof(*crew) + count * sizeof(*crew->members));

	*crew = (struct crew){ work, context, count };
	for (struct member *member = crew->members; member < crew->members + count; member++) {
		member->crew = crew;
		must_succeed(pthread_create(&member->thread, NULL, serve, member));
	}
	return crew;
}

/* Mutexes sleep on private futexes, which the library never does. */
static bool sleeps_in_library(struct member *member)
{
	char path[64], *rest;
	g_autofree char *call = NULL;
	long number;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall",
		 atomic_load_explicit(&member->id, memory_order_relaxed));
	if (!g_file_get_contents(path, &call, NULL, NULL))
		return false;
	number = strtol(call, &rest, 10);
	(void)strtoul(rest, &rest, 16);
	return number == SYSCALL_FUTEX_WAITV ||
	       (number == SYS_futex && strtoul(rest, NULL, 16) == FUTEX_WAIT_BITSET);
}

void crew_await_sleep(struct crew *crew)
{
	for (unsigned i = 0; i < crew->count; i++)
		while (!atomic_load_explicit(&crew->members[i].finished, memory_order_relaxed) &&
		       !sleeps_in_library(&crew->members[i]))
			g_usleep(100);
}

void crew_join(struct crew *crew)
{
	for (unsigned i = 0; i < crew->count; i++)
		must_succeed(pthread_join(crew->members[i].thread, NULL));
	g_free(crew);
}
