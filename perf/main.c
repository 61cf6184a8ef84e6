/*
 * shmbus-perf JSON_FILE [CASE...]: the benchmark table. Cases are chosen by the start of their
 * names. The exit status is 1 if a target is missed.
 */
#include "cases.h"
#include "report.h"

int main(int argc, char **argv)
{
	const struct benchmark *tables[] = { message_benchmarks,       lock_benchmarks,
					     setup_benchmarks,         command_benchmarks,
					     call_benchmarks,          database_benchmarks,
					     store_benchmarks,         cache_benchmarks,
					     handle_growth_benchmarks, lock_growth_benchmarks,
					     call_growth_benchmarks,   value_growth_benchmarks,
					     command_growth_benchmarks };
	struct report report = { .text = stdout,
				 .json = argc > 1 ? fopen(argv[1], "we") : NULL,
				 .prefixes = argv + 2,
				 .rounds = 3 };

	require(report.json, "run this through perf/run");
	harness_begin(BUILD_DIR);
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		report_run(&report, tables[i]);
	require(report.rows, "no case's name starts with that");
	harness_end();
	fclose(report.json);
	return report.misses > 0;
}
