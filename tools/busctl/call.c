#include "call_options.h"
#include "input.h"
#include "output.h"

#include <unistd.h>

enum { OPTION_IDEMPOTENT = OPTION_FIRST_OWN, OPTION_ATTEMPTS };

struct call {
	struct shmbus_call_options options;
	const char *name;
	const char *body;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct call *call = state->input;

	switch (key) {
	case OPTION_IDEMPOTENT:
		call->options.flags |= SHMBUS_IDEMPOTENT;
		return 0;
	case OPTION_ATTEMPTS:
		call->options.attempts = (uint32_t)parse_number(state, argument, 10, UINT32_MAX);
		if (!call->options.attempts)
			usage_error(state, "--attempts is at least 1");
		return 0;
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &call->options;
		return 0;
	default:
		return parse_name(key, argument, state, "NAME",
				  call->name ? &call->body : &call->name);
	}
}

static const struct argp_option flags[] = {
	{ "idempotent", OPTION_IDEMPOTENT, NULL, 0, "Send it again if the leader changes", 0 },
	{ "attempts", OPTION_ATTEMPTS, "N", 0, "Try N times while the handler exits 75 (3)", 0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "NAME [BODY]",
	.doc = "Send BODY, or else all of stdin unless that is a terminal, to whoever serves NAME, "
	       "and "
	       "print the reply. Exit 69 if the leader changed and the outcome is unknown, 70 if "
	       "the "
	       "handler failed, and 75 on a timeout.",
	.children = call_options,
};

static int call_and_print(const struct call *call, struct shmbus_payload body)
{
	struct shmbus_caller *caller = NULL;
	struct shmbus_reply reply = {};
	struct shmbus *bus;
	int rc = open_bus(0, &bus), status;

	if (rc == 0)
		rc = shmbus_caller_open(bus, call->name, &caller);
	if (rc == 0)
		rc = shmbus_call(caller, body.data, body.size, &call->options, &reply);
	if (rc == 0)
		output_document(reply.data, reply.size);
	status = conclude(rc);
	shmbus_caller_close(caller);
	shmbus_close(bus);
	return status;
}

int command_call(int argc, char **argv)
{
	struct call call = { .options.size = sizeof(call.options) };
	struct input input = { .limit = SHMBUS_MESSAGE_MAX, .limit_text = "16 MiB" };
	struct shmbus_payload body = {};
	int status;

	parse_arguments(&parser, argc, argv, 0, &call);
	if (call.body)
		body = (struct shmbus_payload){ call.body, strlen(call.body) };
	else if (!isatty(STDIN_FILENO))
		input_all(&input, &body);
	status = input.status ? input.status : call_and_print(&call, body);
	input_free(&input);
	return status;
}
