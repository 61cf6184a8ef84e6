#include "call_options.h"

#include <sys/param.h>

enum { OPTION_TIMEOUT = 0x300, OPTION_KEY, OPTION_ORDER };

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct shmbus_call_options *options = state->input;

	if (key == OPTION_TIMEOUT)
		/* To the library, 0 means the default. */
		options->timeout_ns = MAX(parse_seconds(state, argument), 1);
	else if (key == OPTION_KEY)
		options->key = argument;
	else if (key == OPTION_ORDER)
		options->order = argument;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option flags[] = {
	{ "timeout", OPTION_TIMEOUT, "SECONDS", 0, "Exit 75 after this long without a reply (5)",
	  0 },
	{ "key", OPTION_KEY, "OPERATION", 0,
	  "Name the operation, so that it can be repeated safely", 0 },
	{ "order", OPTION_ORDER, "KEY", 0, "Run after the earlier calls with this KEY", 0 },
	{},
};

static const struct argp parser = { .options = flags, .parser = parse, .children = bus_options };

const struct argp_child call_options[] = { { &parser, 0, NULL, 0 }, {} };
