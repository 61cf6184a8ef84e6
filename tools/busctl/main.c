/* busctl: choosing the command. */
#include "cli.h"
#include "output.h"

#include <errno.h>

/* A mistyped command is taken to mean one that is at most this many edits away. */
#define EDITS_MAX 2
#define COMMAND_NAME_MAX 15

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *purpose;
} commands[] = {
	{ "post", command_post, "Send messages to a channel" },
	{ "listen", command_listen, "Print the messages of some channels" },
	{ "send", command_send, "Send messages to one client" },
	{ "lock", command_lock, "Hold a lock while a command runs" },
	{ "locks", command_locks, "Show who holds and awaits each lock" },
	{ "elect", command_elect, "Lead while a command runs" },
	{ "leader", command_leader, "Show or watch a leader" },
	{ "serve", command_serve, "Answer calls, as the leader of a name" },
	{ "call", command_call, "Call whoever serves a name" },
	{ "sql", command_sql, "Use an SQLite file through its leader" },
	{ "store", command_store, "Get, set and watch shared values" },
	{ "invalidate", command_invalidate, "Drop keys from a cache in every process" },
	{ "peers", command_peers, "Show the clients" },
	{ "channels", command_channels, "Show the listeners and their lag" },
	{ "monitor", command_monitor, "Print everything that happens" },
	{ "top", command_top, "Show rates, lag, locks and leaders, live" },
	{ "metrics", command_metrics, "Print figures for Prometheus" },
	{ "bench", command_bench, "Time shmbus on this machine" },
	{ "bridge", command_bridge, "Relay channels between machines, over NATS" },
	{ "list", command_list, "List this user's buses" },
	{ "check", command_check, "Verify a bus" },
	{ "destroy", command_destroy, "Remove a bus that nobody uses" },
};

struct invocation {
	const struct command *command;
	int argc;
	char **argv;
};

const char *argp_program_version = "shmbus " SHMBUS_VERSION;

static size_t edit_distance(const char *typed, const char *name)
{
	size_t length = strlen(name), costs[COMMAND_NAME_MAX + 1];

	for (size_t i = 0; i <= length; i++)
		costs[i] = i;
	for (; *typed; typed++) {
		size_t diagonal = costs[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replaced = diagonal + (g_ascii_tolower(*typed) != name[i - 1]);

			diagonal = costs[i];
			costs[i] = MIN(replaced, MIN(costs[i], costs[i - 1]) + 1);
		}
	}
	return costs[length];
}

static const struct command *find_command(struct argp_state *state, const char *typed)
{
	const struct command *nearest = NULL;
	size_t fewest = EDITS_MAX + 1;

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		size_t edits = edit_distance(typed, commands[i].name);

		if (strcmp(typed, commands[i].name) == 0)
			return &commands[i];
		/* Of two equally near, prefer the one that swapped letters would explain. */
		if (edits < fewest ||
		    (edits == fewest && nearest && strlen(typed) == strlen(commands[i].name) &&
		     strspn(typed, commands[i].name) == strlen(typed))) {
			nearest = &commands[i];
			fewest = edits;
		}
	}
	if (nearest)
		usage_error(state, "there is no command \"%s\"; did you mean \"%s\"?", typed,
			    nearest->name);
	usage_error(state, "there is no command \"%s\"", typed);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	static char *help_on_command[] = { NULL, "--help", NULL };
	struct invocation *invocation = state->input;

	if (key == ARGP_KEY_NO_ARGS) {
		argp_state_help(state, stderr, ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK);
		exit(EX_USAGE);
	}
	if (key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;
	if (strcmp(argument, "help") != 0)
		*invocation = (struct invocation){ find_command(state, argument),
						   state->argc - state->next + 1,
						   &state->argv[state->next - 1] };
	else if (state->next < state->argc)
		*invocation = (struct invocation){ find_command(state, state->argv[state->next]), 2,
						   help_on_command };
	else
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	state->next = state->argc;
	return 0;
}

static char *describe(void)
{
	GString *text =
		g_string_new("Broadcast messages, take locks and elect leaders between the "
			     "processes of this machine.\vCommands, each with its own --help:\n");

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		g_string_append_printf(text, "  %-12s%s\n", commands[i].name, commands[i].purpose);
	return g_string_free(text, FALSE);
}

int main(int argc, char **argv)
{
	g_autofree char *description = describe(), *title = NULL;
	static char label[SHMBUS_LABEL_MAX + 1];
	struct argp parser = { .parser = parse,
			       .args_doc = "COMMAND [ARGUMENT...]",
			       .doc = description,
			       .children = bus_options };
	struct invocation invocation;
	int status;

	output_begin();
	parse_arguments(&parser, argc, argv, ARGP_IN_ORDER, &invocation);
	/* argp takes the name for its messages from here. */
	title = g_strdup_printf("%s %s", program_invocation_short_name, invocation.command->name);
	invocation.argv[0] = title;
	snprintf(label, sizeof(label), "busctl %s", invocation.command->name);
	if (!bus_label)
		bus_label = label;
	status = invocation.command->run(invocation.argc, invocation.argv);
	return output_flush() != EX_OK && status == EX_OK ? EX_IOERR : status;
}
