/* /proc/PID/stat is read correctly whatever a process calls itself, and any other text safely. */
#include "fuzz.h"
#include "os/process.h"

#include <inttypes.h>

static void check_round_trip(const char *command, struct process_status given)
{
	g_autofree char *text = g_strdup_printf(
		"52 (%s) %c 1 52 52 0 -1 %" PRIu64 " 5 6 7 8 9 10 -11 -12 -20 -5 %" PRIu64
		" 0 %" PRIu64 " 4096 1\n",
		command, given.state, given.flags, given.threads, given.start_ticks);
	struct process_status found;

	require(process_parse_status(text, &found));
	require(found.state == given.state && found.flags == given.flags &&
		found.threads == given.threads && found.start_ticks == given.start_ticks);
	/* A line that stops short must not pass for that of a process that started at boot. */
	strrchr(text, ')')[strlen(") S 1 52")] = '\0';
	require(!process_parse_status(text, &found));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_string(data, size);
	struct process_status status;
	uint64_t numbers[3] = {};

	if (process_parse_status(text, &status))
		require(status.state && strstr(text, (char[]){ ')', ' ', status.state, 0 }));
	memcpy(numbers, data, MIN(size, sizeof(numbers)));
	check_round_trip(text, (struct process_status){ "RSDZTtXI"[size % 8], numbers[0],
							numbers[1], numbers[2] });
	return 0;
}
