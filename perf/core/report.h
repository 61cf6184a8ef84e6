/* Running benchmarks, and printing a row for each. */
#ifndef PERF_REPORT_H
#define PERF_REPORT_H

#include "benchmark.h"

struct report {
	/* Where the rows go as text, and as JSON lines. Either may be NULL. */
	FILE *text;
	FILE *json;
	/* The starts of the names that are wanted, then NULL; all if there is none. */
	char *const *prefixes;
	/* Each row is the median, by its ratio, of this many measurements. */
	unsigned rounds;
	unsigned rows;
	unsigned misses;
};

void report_run(struct report *report, const struct benchmark *benchmarks);

#endif
