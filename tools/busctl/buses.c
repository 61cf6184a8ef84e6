/* The commands about whole buses: list, check and destroy. */
#include "cli.h"
#include "listing.h"
#include "output.h"

static void add_row(void *rows, const struct shmbus_bus_info *bus)
{
	json_t *row = json_object();

	text_set(row, "name", bus->name, strlen(bus->name));
	text_set(row, "path", bus->path, strlen(bus->path));
	json_object_set_new(row, "bytes", json_integer((json_int_t)bus->bytes));
	if (bus->problem)
		text_set(row, "problem", bus->problem, strlen(bus->problem));
	else
		json_object_set_new(row, "clients", json_integer(bus->clients));
	json_array_append_new(rows, row);
}

int command_list(int argc, char **argv)
{
	static const char *const columns[] = {
		"name", "clients", "bytes", "path", "problem", NULL
	};
	bool json = parse_listing(argc, argv,
				  "List this user's buses in $SHMBUS_DIR, or else /dev/shm.");
	json_t *rows = json_array();
	int rc = shmbus_list(add_row, rows);

	output_rows(rows, columns, json);
	return conclude(rc);
}

static void print_problem(void *json, const char *problem)
{
	if (*(bool *)json) {
		json_t *object = json_object();

		text_set(object, "problem", problem, strlen(problem));
		output_json(object);
	} else {
		g_autofree char *escaped = text_escape(problem, strlen(problem));

		puts(escaped);
	}
}

int command_check(int argc, char **argv)
{
	bool json =
		parse_listing(argc, argv,
			      "Verify the bus's invariants, and print each that is broken. Exit 0 "
			      "if it is sound and 65 if not. It may be in use meanwhile.");
	struct shmbus *bus;
	int rc = open_bus(SHMBUS_INSPECT, &bus);

	if (rc == 0)
		rc = shmbus_check(bus, print_problem, &json);
	shmbus_close(bus);
	return rc < 0 ? conclude(rc) : complain(EX_OK, "the bus is sound");
}

static error_t parse_destroy(int key, char *argument, struct argp_state *state)
{
	return key == ARGP_KEY_ARG ? parse_name(key, argument, state, "BUS", &bus_name)
				   : ARGP_ERR_UNKNOWN;
}

int command_destroy(int argc, char **argv)
{
	static const struct argp parser = {
		.parser = parse_destroy,
		.args_doc = "[BUS]",
		.doc = "Remove a bus that nobody uses. Exit 75 if it is in use.",
		.children = bus_options,
	};

	parse_arguments(&parser, argc, argv, 0, NULL);
	return conclude(shmbus_destroy(bus_name));
}
