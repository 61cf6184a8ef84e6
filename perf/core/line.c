#include "line.h"

#include "harness.h"

/* The trip depends on which cache slice holds a line, so the median of many lines is taken. */
#define LINES 64
#define TRIPS_PER_LINE 1000

struct rally {
	struct {
		alignas(128) atomic_uint trips;
	} lines[LINES];
	atomic_uint arrived;
	double one_way;
};

/* The two sides take turns to add one to the same word. */
static void play(void *context, unsigned side)
{
	struct rally *rally = context;
	double per_line[LINES];

	meet(&rally->arrived, 2);
	for (unsigned line = 0; line < LINES; line++) {
		atomic_uint *trips = &rally->lines[line].trips;
		int64_t start = now_ns();

		for (unsigned trip = side; trip < TRIPS_PER_LINE; trip += 2) {
			while (atomic_load_explicit(trips, memory_order_acquire) != trip)
				;
			atomic_store_explicit(trips, trip + 1, memory_order_release);
		}
		per_line[line] = (double)(now_ns() - start) / TRIPS_PER_LINE;
	}
	if (side == 0)
		rally->one_way = percentile(per_line, LINES, 50);
}

double measure_line(void)
{
	struct rally *rally = shared_new(sizeof(*rally));
	double one_way;

	run_processes(2, play, rally);
	one_way = rally->one_way;
	shared_free(rally, sizeof(*rally));
	return one_way;
}
