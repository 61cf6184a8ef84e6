#include "listing.h"

#include "cli.h"

static error_t parse(int key, char *argument, struct argp_state *state)
{
	if (key != OPTION_JSON)
		return parse_no_names(key, argument, state);
	*(bool *)state->input = true;
	return 0;
}

bool parse_listing(int argc, char **argv, const char *purpose)
{
	static const struct argp_option options[] = {
		{ "json", OPTION_JSON, NULL, 0, "Print one JSON object on each line", 0 },
		{},
	};
	struct argp parser = { options, parse, .doc = purpose, .children = bus_options };
	bool json = false;

	parse_arguments(&parser, argc, argv, 0, &json);
	return json;
}

void parse_bare(int argc, char **argv, const char *purpose)
{
	struct argp parser = { .parser = parse_no_names, .doc = purpose, .children = bus_options };

	parse_arguments(&parser, argc, argv, 0, NULL);
}
