#include "cases.h"

const struct benchmark call_benchmarks[] = {
	{ "call, 64 B", call_against_socket, .size = 64, .count = 1, .faster = 10 },
	{ "call, 64 B, ordered", ordered_call_against_socket, .size = 64, .count = 1 },
	{ "call, 64 B, 50 in flight", ordered_call_against_socket, .size = 64, .count = 50 },
	{ "call, 5 kB", call_against_socket, .size = 5000, .count = 1 },
	{ "call, 3 MB", call_against_socket, .size = 3000000, .count = 1 },
	{},
};
