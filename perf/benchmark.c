#include "benchmark.h"

#define RUNS 41

void judge_speedup(const struct benchmark *benchmark, double ratio, struct result *result)
{
	result->ratio = ratio;
	if (benchmark->target == 0)
		return;
	PRINT(result->target, ">= %g x", benchmark->target);
	result->missed = ratio < benchmark->target;
}

static void print_time(char *text, size_t size, const char *name, double ns)
{
	snprintf(text, size, "%s%s%.*f %s", name, *name ? " " : "",
		 ns < 1000 || ns >= 10000 ? 1 : 2, ns < 1000 ? ns : ns / 1e3,
		 ns < 1000 ? "ns" : "us");
}

void compare_times(const struct benchmark *benchmark, double own, const char *peer_name,
		   double peer, struct result *result)
{
	print_time(result->own, sizeof(result->own), "", own);
	print_time(result->baseline, sizeof(result->baseline), peer_name, peer);
	judge_speedup(benchmark, peer / own, result);
}

double time_steps(void (*step)(void *context), void *context, double seconds)
{
	double runs[RUNS];
	uint64_t length = 1;

	for (size_t run = 0; run < RUNS;) {
		int64_t start = now_ns();

		for (uint64_t i = 0; i < length; i++)
			step(context);
		runs[run] = (double)(now_ns() - start) / (double)length;
		/* The runs that are too short to count warm it up. */
		if (run || runs[run] * (double)length * RUNS * 2 > seconds * 1e9)
			run++;
		else
			length *= 2;
	}
	return percentile(runs, RUNS, 50);
}
