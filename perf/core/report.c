#include "report.h"

#include "line.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A hypervisor can move the cores apart at any time. A case during which it did is repeated. */
#define LINE_DRIFT_MAX 0.2
#define ATTEMPTS 4
#define ROW "%-31s %-22s %-24s %-17s %5s  %s\n"
#define CELL_MAX 64

struct row {
	const struct benchmark *benchmark;
	struct result result;
	bool is_steady;
	double speedup;
	bool is_missed;
};

static struct row measure(const struct benchmark *benchmark)
{
	struct row row = { .benchmark = benchmark };
	const struct result *result = &row.result;

	for (int attempt = 0; attempt < ATTEMPTS && !row.is_steady; attempt++) {
		harness_check_signals();
		row.result = (struct result){ .line = measure_line() };
		benchmark->run(benchmark, &row.result);
		row.is_steady =
			fabs(measure_line() - result->line) <= LINE_DRIFT_MAX * result->line;
	}
	row.speedup = result->own.unit == NANOSECONDS ? result->baseline.value / result->own.value
						      : result->own.value / result->baseline.value;
	row.is_missed = row.speedup < benchmark->faster ||
			(benchmark->within && 1 / row.speedup > benchmark->within);
	return row;
}

static int by_speedup(const void *left, const void *right)
{
	double a = ((const struct row *)left)->speedup, b = ((const struct row *)right)->speedup;

	return (a > b) - (a < b);
}

static struct row measure_median(const struct benchmark *benchmark, unsigned rounds)
{
	struct row rows[rounds];

	for (unsigned i = 0; i < rounds; i++)
		rows[i] = measure(benchmark);
	qsort(rows, rounds, sizeof(*rows), by_speedup);
	return rows[rounds / 2];
}

static int digits_for(double value)
{
	return (value < 100) + (value < 10);
}

static void describe(char text[CELL_MAX], const char *name, struct figure figure, bool with_tail)
{
	static const char *const units[][4] = { [NANOSECONDS] = { "ns", "us", "ms", "s" },
						[PER_SECOND] = { "/s", "k/s", "M/s", "G/s" },
						[BYTES_PER_SECOND] = { "B/s", "kB/s", "MB/s",
								       "GB/s" } };
	int power = (figure.value >= 1e3) + (figure.value >= 1e6) + (figure.value >= 1e9);
	double scale = pow(1000, power), value = figure.value / scale;
	char tail[CELL_MAX / 2] = "";

	if (with_tail && figure.p99)
		snprintf(tail, sizeof(tail), "/%.*f/%.*f", digits_for(value) > 0,
			 figure.p99 / scale, digits_for(value) > 0, figure.p999 / scale);
	snprintf(text, CELL_MAX, "%s%s%.*f%s %s", name, *name ? " " : "", digits_for(value), value,
		 tail, units[figure.unit][power]);
}

static void print_text(FILE *file, const struct row *row)
{
	const struct benchmark *benchmark = row->benchmark;
	char own[CELL_MAX], baseline[CELL_MAX], ratio[CELL_MAX], line[CELL_MAX],
		target[CELL_MAX] = "";
	bool as_time = benchmark->within || (!benchmark->faster && row->speedup < 1);
	double times = as_time ? 1 / row->speedup : row->speedup;

	describe(own, "", row->result.own, true);
	describe(baseline, row->result.baseline_name, row->result.baseline, false);
	snprintf(ratio, sizeof(ratio), "%.*f x %s", digits_for(times), times,
		 as_time ? "as long" : "as fast");
	snprintf(line, sizeof(line), "%.0f%c", row->result.line, row->is_steady ? ' ' : '~');
	if (benchmark->faster || benchmark->within)
		snprintf(target, sizeof(target), "%s %g: %s",
			 as_time ? "<=" : ">=", benchmark->faster + benchmark->within,
			 row->is_missed ? "MISSED" : "met");
	fprintf(file, ROW, benchmark->name, own, baseline, ratio, line, target);
	fflush(file);
}

static json_t *json_of(struct figure figure)
{
	static const char *const units[] = { [NANOSECONDS] = "ns",
					     [PER_SECOND] = "/s",
					     [BYTES_PER_SECOND] = "B/s" };

	return json_pack("{sf ss so* so*}", "value", figure.value, "unit", units[figure.unit],
			 "p99", figure.p99 ? json_real(figure.p99) : NULL, "p999",
			 figure.p99 ? json_real(figure.p999) : NULL);
}

static void print_json(FILE *file, const struct row *row)
{
	const struct benchmark *benchmark = row->benchmark;
	json_t *object = json_pack(
		"{ss sI so ss so sf sf sb so*}", "case", benchmark->name, "bytes",
		(json_int_t)benchmark->size + (json_int_t)benchmark->stream.size, "shmbus",
		json_of(row->result.own), "peer", row->result.baseline_name, "baseline",
		json_of(row->result.baseline), "speedup", row->speedup, "line_ns", row->result.line,
		"steady", row->is_steady, "met",
		benchmark->faster || benchmark->within ? json_boolean(!row->is_missed) : NULL);

	require(object && json_dumpf(object, file, JSON_COMPACT | JSON_REAL_PRECISION(5)) == 0,
		"cannot write JSON");
	fputc('\n', file);
	fflush(file);
	json_decref(object);
}

static bool is_selected(const struct benchmark *benchmark, char *const *prefixes)
{
	for (char *const *prefix = prefixes; *prefix; prefix++)
		if (strncmp(benchmark->name, *prefix, strlen(*prefix)) == 0)
			return true;
	return !*prefixes;
}

void report_run(struct report *report, const struct benchmark *benchmarks)
{
	for (const struct benchmark *benchmark = benchmarks; benchmark->name; benchmark++) {
		struct row row;

		if (!is_selected(benchmark, report->prefixes))
			continue;
		row = measure_median(benchmark, report->rounds);
		if (report->text && !report->rows) {
			fputs("Latency is one way, as p50/p99/p99.9. Line is one cache line's trip "
			      "between the\n"
			      "two cores, in ns; ~ marks a case during which it kept changing.\n\n",
			      report->text);
			fprintf(report->text, ROW, "case", "shmbus", "baseline", "ratio", "line ",
				"target");
		}
		if (report->text)
			print_text(report->text, &row);
		if (report->json)
			print_json(report->json, &row);
		report->rows++;
		report->misses += row.is_missed;
	}
}
