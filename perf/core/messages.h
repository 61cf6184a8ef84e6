/* Latency and throughput. Every payload is written in full and checked in full. */
#ifndef PERF_MESSAGES_H
#define PERF_MESSAGES_H

#include "transport.h"

/* In nanoseconds. */
struct latency {
	double p50;
	double p99;
	double p999;
};

/* Half of each round trip between two processes. Sizes are multiples of 8. */
struct latency measure_latency(const struct transport *transport, size_t size, double seconds);

struct stream {
	size_t size;
	unsigned batch;
	unsigned senders;
	unsigned receivers;
};

/* Messages per second at the slowest receiver, over a run of about `seconds`. */
double measure_throughput(const struct transport *transport, struct stream stream, double seconds);

#endif
