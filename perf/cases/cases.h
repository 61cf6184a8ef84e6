/* The tables of the full run, with their targets. */
#ifndef PERF_CASES_H
#define PERF_CASES_H

#include "benchmark.h"

extern const struct benchmark message_benchmarks[], lock_benchmarks[], setup_benchmarks[],
	command_benchmarks[], call_benchmarks[], database_benchmarks[], store_benchmarks[],
	cache_benchmarks[], handle_growth_benchmarks[], lock_growth_benchmarks[],
	call_growth_benchmarks[], value_growth_benchmarks[], command_growth_benchmarks[];

#endif
