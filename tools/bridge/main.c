/* shmbus-bridge, which `busctl bridge` runs. It is apart so that busctl needs no NATS client. */
#include "cli.h"
#include "election.h"
#include "stop.h"

#include <malloc.h>

#define MIB (1024 * 1024)

const char *argp_program_version = "shmbus " SHMBUS_VERSION;

/*
 * By default a freed parcel's pages go back to the kernel, and faulting them in again costs as much
 * as the rest of the relaying. With one arena, what is kept does not grow with the threads.
 */
static void keep_freed_memory(void)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 32 * MIB);
	mallopt(M_TRIM_THRESHOLD, 64 * MIB);
}

static void run(const struct bridge_options *options)
{
	struct election *election;
	struct shmbus *bus;
	struct link *link;
	int status = link_open(options, &link);

	if (status == EX_OK)
		status = conclude(open_bus(0, &bus));
	if (status != EX_OK) {
		stop_request(status);
		link_close(link);
		return;
	}
	stop_cancels_events_of(bus);
	election = election_new(bus, options);
	stop_request(election_run(election, link));
	link_close(link);
	election_free(election);
	stop_cancels_events_of(NULL);
	shmbus_close(bus);
}

int main(int argc, char **argv)
{
	struct bridge_options options;

	bus_label = "busctl bridge";
	bridge_options_parse(argc, argv, &options);
	bridge_options_hide_credentials(&options, argv);
	keep_freed_memory();
	stop_begin();
	run(&options);
	bridge_options_clear(&options);
	return stop_status();
}
