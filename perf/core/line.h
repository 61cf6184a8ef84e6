#ifndef PERF_LINE_H
#define PERF_LINE_H

/* "Line": the nanoseconds that one cache line takes from a store on one core to a load on another.
 */
double measure_line(void);

#endif
