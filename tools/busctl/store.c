#include "store.h"

#include "input.h"
#include "output.h"

#include <errno.h>
#include <inttypes.h>

/* For a key that is absent, and a condition that does not hold. */
#define NO_STATUS 1

enum {
	OPTION_RAW = OPTION_FIRST_OWN,
	OPTION_IF_VERSION,
	OPTION_EPOCH,
	OPTION_INTENTION,
	OPTION_SNAPSHOT,
	OPTION_LOSSY,
	OPTION_COUNT,
	OPTION_TIMEOUT
};

struct store_action {
	const char *name;
	int (*run)(struct store_command *command);
	/* The least and the most operands. */
	unsigned least;
	unsigned most;
	bool takes_condition;
};

static json_t *row_of(const struct shmbus_item *item)
{
	json_t *row = json_object();

	text_set(row, "key", item->key, strlen(item->key));
	text_set(row, "value", item->data, item->size);
	json_object_set_new(row, "version", text_id(item->version));
	return row;
}

static int get(struct store_command *command)
{
	struct shmbus_item item;
	int rc = shmbus_store_get(command->store, command->operands[0], &item);

	if (rc == -ENOENT)
		return NO_STATUS;
	if (rc == 0 && command->json) {
		output_json(row_of(&item));
	} else if (rc == 0) {
		output_payload(item.data, item.size);
		if (!command->raw)
			putchar('\n');
	}
	return conclude(rc);
}

static int conclude_write(int rc)
{
	return rc == -ESTALE || rc == -EALREADY ? complain(NO_STATUS, "%s", shmbus_last_error())
						: conclude(rc);
}

static int set(struct store_command *command)
{
	struct input input = { .limit = SHMBUS_STORE_VALUE_MAX, .limit_text = "1 MiB" };
	const char *given = command->operands[1];
	struct shmbus_payload value = { given, given ? strlen(given) : 0 };
	int status = given || input_all(&input, &value)
			     ? conclude_write(shmbus_store_set(
				       command->store, command->operands[0], value.data, value.size,
				       &command->condition, command->timeout, NULL))
			     : input.status;

	input_free(&input);
	return status;
}

static int del(struct store_command *command)
{
	return conclude_write(shmbus_store_delete(command->store, command->operands[0],
						  &command->condition, command->timeout));
}

static int clear(struct store_command *command)
{
	return conclude(shmbus_store_clear(command->store, command->timeout));
}

static void print_item(void *command, const struct shmbus_item *item)
{
	if (((struct store_command *)command)->json) {
		output_json(row_of(item));
	} else {
		g_autofree char *key = text_escape(item->key, strlen(item->key));

		puts(key);
	}
}

static int list(struct store_command *command)
{
	return conclude(shmbus_store_list(command->store, print_item, command));
}

static int begin(struct store_command *command)
{
	uint64_t intention;
	int rc = shmbus_epoch_begin(command->store, command->operands[0], command->timeout,
				    &intention);

	if (rc == 0)
		printf("%" PRIu64 "\n", intention);
	return conclude(rc);
}

static const struct store_action actions[] = {
	{ "get", get, 1, 1, false },
	{ "set", set, 1, 2, true },
	{ "del", del, 1, 1, true },
	{ "clear", clear, 0, 0, false },
	{ "list", list, 0, 0, false },
	{ "watch", store_watch, 0, 0, false },
	{ "export", store_export, 0, 0, false },
	{ "import", store_import, 0, 1, false },
	{ "begin", begin, 1, 1, false },
};

static void take_operand(struct argp_state *state, struct store_command *command,
			 const char *operand)
{
	if (command->action) {
		if (command->operand_count == command->action->most)
			usage_error(state,
				    "\"%s\" is one argument too many; quote text that has spaces",
				    operand);
		command->operands[command->operand_count++] = operand;
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
		if (strcmp(operand, actions[i].name) == 0)
			command->action = &actions[i];
	if (!command->action)
		usage_error(state,
			    "there is no action \"%s\": get, set, del, clear, list, watch, export, "
			    "import or begin",
			    operand);
}

static void check_arguments(struct argp_state *state, const struct store_command *command)
{
	const struct shmbus_condition *condition = &command->condition;

	if (!command->action)
		usage_error(state, "the action is missing");
	if (command->operand_count < command->action->least)
		usage_error(state, "%s is missing",
			    command->action->run == begin ? "EPOCH" : "KEY");
	if (!condition->epoch != !condition->intention)
		usage_error(state, "--epoch and --intention go together");
	if ((condition->flags || condition->epoch) && !command->action->takes_condition)
		usage_error(state, "only set and del take a condition");
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct store_command *command = state->input;

	switch (key) {
	case OPTION_JSON:
		command->json = true;
		return 0;
	case OPTION_RAW:
		command->raw = true;
		return 0;
	case OPTION_IF_VERSION:
		command->condition.flags = SHMBUS_IF_VERSION;
		command->condition.version = parse_number(state, argument, 10, UINT64_MAX);
		return 0;
	case OPTION_EPOCH:
		command->condition.epoch = argument;
		return 0;
	case OPTION_INTENTION:
		command->condition.intention = parse_number(state, argument, 10, UINT64_MAX);
		return 0;
	case OPTION_SNAPSHOT:
		command->snapshot = true;
		return 0;
	case OPTION_LOSSY:
		command->flags = SHMBUS_LOSSY;
		return 0;
	case OPTION_COUNT:
		command->count = parse_number(state, argument, 10, INT64_MAX);
		return 0;
	case OPTION_TIMEOUT:
		command->timeout = parse_seconds(state, argument);
		return 0;
	case ARGP_KEY_ARG:
		take_operand(state, command, argument);
		return 0;
	case ARGP_KEY_END:
		check_arguments(state, command);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option flags[] = {
	{ "json", OPTION_JSON, NULL, 0, "get, list, watch: print JSON objects", 0 },
	{ "raw", OPTION_RAW, NULL, 0, "get: print no newline after the value", 0 },
	{ "if-version", OPTION_IF_VERSION, "N", 0,
	  "set, del: only if KEY has this version, 0 for absent", 0 },
	{ "epoch", OPTION_EPOCH, "EPOCH", 0, "set, del: only if --intention is this epoch's newest",
	  0 },
	{ "intention", OPTION_INTENTION, "N", 0, "What `begin EPOCH` printed", 0 },
	{ "snapshot", OPTION_SNAPSHOT, NULL, 0, "watch: print the present values first", 0 },
	{ "lossy", OPTION_LOSSY, NULL, 0, "watch: miss changes rather than slow a writer", 0 },
	{ "count", OPTION_COUNT, "N", 0, "watch: exit after N changes", 0 },
	{ "timeout", OPTION_TIMEOUT, "SECONDS", 0,
	  "Exit 75 after waiting this long for a change, or for a slow watcher", 0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "get KEY\nset KEY [VALUE]\ndel KEY\nclear\nlist\nwatch\nexport\nimport "
		    "[FILE]\nbegin EPOCH",
	.doc = "Use the bus's shared values. `set` reads stdin if there is no VALUE, and `import` "
	       "if "
	       "there is no FILE. Exit 1 if KEY is absent, or a condition does not hold.",
	.children = bus_options,
};

int command_store(int argc, char **argv)
{
	struct store_command command = { .count = UINT64_MAX,
					 .timeout = SHMBUS_FOREVER,
					 .condition.size = sizeof(command.condition) };
	struct shmbus_store_options options = { .size = sizeof(options) };
	int status;

	parse_arguments(&parser, argc, argv, 0, &command);
	if (command.action->run == store_watch)
		options.flags = SHMBUS_CHANGES | command.flags;
	status = conclude(open_bus(0, &command.bus));
	if (status == EX_OK)
		status = conclude(shmbus_store_open(command.bus, &options, &command.store));
	if (status == EX_OK)
		status = command.action->run(&command);
	shmbus_store_close(command.store);
	shmbus_close(command.bus);
	return status;
}
