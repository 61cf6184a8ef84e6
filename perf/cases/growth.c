#include "growth.h"

#include <stdlib.h>
#include <sys/resource.h>

#define SECONDS 0.3

const char *name_of(unsigned number)
{
	static char name[32];

	snprintf(name, sizeof(name), "name %u", number);
	return name;
}

struct shmbus_event next_event(struct job *job, enum shmbus_event_type type, int error)
{
	struct shmbus_event event;

	must(shmbus_next_event(job->bus, &event, SHMBUS_FOREVER));
	require(event.type == type && event.error == error,
		"an event was not the one that was due");
	return event;
}

static double time_each(void (*work)(struct job *), unsigned count)
{
	struct job job = { open_scratch_bus(), count, calloc(count, sizeof(void *)) };
	uint64_t done = 0;
	int64_t start, elapsed;

	require(job.handles, "out of memory");
	/* The first time also grows the bus. */
	work(&job);
	for (start = now_ns(); (elapsed = now_ns() - start) < (int64_t)(SECONDS * 1e9);
	     done += count)
		work(&job);
	shmbus_close(job.bus);
	free(job.handles);
	return (double)elapsed / (double)done;
}

void against_a_tenth(const struct benchmark *benchmark, struct result *result)
{
	double each[2];
	struct rlimit files;

	require(getrlimit(RLIMIT_NOFILE, &files) == 0, "cannot read the limit on descriptors");
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	for (int i = 0; i < 2; i++) {
		shmbus_destroy(scratch_path("bus"));
		each[i] = time_each(benchmark->work, i ? benchmark->count / 10 : benchmark->count);
	}
	compare_times(result, each[0], "a tenth", each[1]);
}
