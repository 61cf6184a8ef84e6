#include "benchmark.h"

static void uncontended(const struct benchmark *benchmark, double line, struct result *result)
{
	(void)line;
	compare_times(benchmark, measure_uncontended(benchmark->locker), "flock",
		      measure_uncontended(&flock_locker), result);
}

static void contended(const struct benchmark *benchmark, double line, struct result *result)
{
	(void)line;
	compare_times(benchmark, measure_contended(&shmbus_locker, benchmark->processes), "flock",
		      measure_contended(&flock_locker, benchmark->processes), result);
}

static void handover(const struct benchmark *benchmark, double line, struct result *result)
{
	(void)line;
	compare_times(benchmark, measure_handover(&shmbus_locker, benchmark->by_kill), "flock",
		      measure_handover(&flock_locker, benchmark->by_kill), result);
}

const struct benchmark lock_benchmarks[] = {
	{ "lock + unlock, exclusive", uncontended, .locker = &shmbus_locker, .target = 25 },
	{ "lock + unlock, shared", uncontended, .locker = &shmbus_shared_locker, .target = 25 },
	{ "lock + unlock, by name", uncontended, .locker = &shmbus_by_name_locker },
	{ "lock handoff, 2 processes", contended, .processes = 2 },
	{ "lock handoff, 16 processes", contended, .processes = 16 },
	{ "handover, released", handover, .by_kill = false },
	{ "handover, killed", handover, .by_kill = true },
	{ 0 },
};
