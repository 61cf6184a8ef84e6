/* shmbus-count CASE DIVISOR: do one growth case's job, with its size divided, for callgrind. */
#include "growth.h"

#include <stdlib.h>
#include <string.h>

/* Callgrind counts by the start of this name. */
[[gnu::noinline]] static void counted_work(const struct benchmark *benchmark, struct job *job)
{
	benchmark->work(job);
	/* Also keeps that from being a tail call. */
	free(job->handles);
}

static const struct benchmark *find(const char *name)
{
	const struct benchmark *const tables[] = { handle_growth_benchmarks, lock_growth_benchmarks,
						   value_growth_benchmarks };

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		for (const struct benchmark *each = tables[i]; each->name; each++)
			if (strcmp(each->name, name) == 0)
				return each;
	give_up("there is no such case");
}

int main(int argc, char **argv)
{
	const struct benchmark *benchmark;
	struct job job;

	require(argc == 3, "run this through perf/count/run");
	benchmark = find(argv[1]);
	harness_begin(NULL);
	job.bus = open_scratch_bus();
	job.count = benchmark->count / (unsigned)strtoul(argv[2], NULL, 10);
	job.handles = calloc(job.count, sizeof(void *));
	require(job.handles, "out of memory");
	/* The first time also grows the bus. */
	benchmark->work(&job);
	counted_work(benchmark, &job);
	shmbus_close(job.bus);
	harness_end();
	return EXIT_SUCCESS;
}
