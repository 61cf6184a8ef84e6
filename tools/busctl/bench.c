#include "cli.h"
#include "listing.h"
#include "report.h"

static const struct benchmark quick[] = {
	{ "latency 8 B", latency_against_line, .size = 8 },
	{ "latency 64 B", latency_against_peer, .size = 64, .peer_transport = &socket_transport },
	{ "stream 64 B", stream_against_peer, .stream = { 64, 1, 1, 1 },
	  .peer_transport = &socket_transport },
	{ "stream 300 kB", stream_against_peer, .stream = { 300000, 1, 1, 1 },
	  .peer_transport = &socket_transport },
	{ "lock + unlock", uncontended_against_peer, .peer_locker = &flock_locker },
	{ "call, 64 B", call_against_socket, .size = 64, .count = 1 },
	{},
};

int command_bench(int argc, char **argv)
{
	bool json = parse_listing(
		argc, argv,
		"Time messages, locks and calls on this machine, each beside a baseline. It takes "
		"two cores for several seconds, and uses a bus of its own.");
	struct report report = { .text = json ? NULL : stdout,
				 .json = json ? stdout : NULL,
				 .prefixes = (char *[]){ NULL },
				 .rounds = 1 };

	harness_begin(NULL);
	report_run(&report, quick);
	harness_end();
	return EX_OK;
}
