/*
 * The benchmark table. Each figure stands beside a baseline taken just before or after it, since
 * only their ratio means much on a shared machine. Arguments select cases by the start of their
 * names. The exit status is 1 if a target is missed.
 */
#include "benchmark.h"
#include "line.h"

#include <math.h>
#include <string.h>

/* A hypervisor can move the cores apart at any time. A case during which it did is repeated. */
#define LINE_DRIFT_MAX 0.2
#define ATTEMPTS 5

static bool run(const struct benchmark *benchmark)
{
	struct result result;
	bool steady = false;
	double line = 0;

	for (int attempt = 0; attempt < ATTEMPTS && !steady; attempt++) {
		line = measure_line();
		result = (struct result){ 0 };
		benchmark->run(benchmark, line, &result);
		steady = fabs(measure_line() - line) <= LINE_DRIFT_MAX * line;
	}
	printf("%-27s %-23s %-25s %6.2f %4.0f%c %s%s\n", benchmark->name, result.own,
	       result.baseline, result.ratio, line, steady ? ' ' : '~', result.target,
	       !result.target[0] ? ""
	       : result.missed   ? ": MISSED"
				 : ": met");
	fflush(stdout);
	return !result.missed;
}

static bool is_selected(const struct benchmark *benchmark, char **prefixes)
{
	for (char **prefix = prefixes; *prefix; prefix++)
		if (strncmp(benchmark->name, *prefix, strlen(*prefix)) == 0)
			return true;
	return !*prefixes;
}

int main(int argc, char **argv)
{
	const struct benchmark *tables[] = {
		message_benchmarks,  lock_benchmarks,  call_benchmarks,
		database_benchmarks, store_benchmarks, cache_benchmarks
	};
	bool all_met = true;
	int selected = 0;

	(void)argc;
	harness_begin();
	printf("Latency is one way, as p50 / p99 / p99.9. Against line, the ratio is p50 over "
	       "line;\n"
	       "elsewhere it is how many times faster shmbus is. ~ marks an unsteady line.\n\n");
	printf("%-27s %-23s %-25s %6s %4s  %s\n", "case", "shmbus", "baseline", "ratio", "line",
	       "target");
	fflush(stdout);
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		for (const struct benchmark *benchmark = tables[i]; benchmark->name; benchmark++) {
			if (!is_selected(benchmark, argv + 1))
				continue;
			selected++;
			all_met &= run(benchmark);
		}
	}
	require(selected, "no case's name starts with that");
	harness_end();
	return !all_met;
}
