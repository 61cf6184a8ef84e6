#include "cli.h"
#include "handler.h"

#include <glib.h>
#include <unistd.h>

enum { OPTION_ECHO = OPTION_FIRST_OWN, OPTION_WORKERS };

struct serve {
	const char *name;
	bool echo;
	struct shmbus_service service;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct serve *serve = state->input;

	switch (key) {
	case OPTION_ECHO:
		serve->echo = true;
		return 0;
	case OPTION_WORKERS:
		serve->service.workers = (uint32_t)parse_number(state, argument, 10, UINT32_MAX);
		if (!serve->service.workers)
			usage_error(state, "--workers is at least 1");
		return 0;
	case ARGP_KEY_END:
		if (serve->echo == !!serve->service.context)
			usage_error(state, "give either COMMAND or --echo");
		return 0;
	default:
		if (key != ARGP_KEY_ARG || !serve->name)
			return parse_name(key, argument, state, "NAME", &serve->name);
		serve->service.context = &state->argv[state->next - 1];
		state->next = state->argc;
		return 0;
	}
}

static const struct argp_option flags[] = {
	{ "echo", OPTION_ECHO, NULL, 0, "Answer each call with its own body", 0 },
	{ "workers", OPTION_WORKERS, "N", 0, "Run up to N calls at once (8)", 0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "NAME [--] COMMAND...\nNAME --echo",
	.doc = "Campaign for NAME. As its leader, say \"serving\" on stderr and run COMMAND for "
	       "each "
	       "call, with the request on stdin and the reply on stdout. Its exit status 75 has "
	       "the call "
	       "tried again. A signal ends the term once the running calls have; a second one at "
	       "once.",
	.children = bus_options,
};

static void echo(void *, struct shmbus_request *request)
{
	shmbus_respond(request, request->data, request->size);
}

static void say_serving(void *, uint64_t)
{
	fputs("serving\n", stderr);
}

static bool can_run(char **command)
{
	g_autofree char *program = g_find_program_in_path(*command);

	return program;
}

static void await_stop_signal(const sigset_t *signals)
{
	int number;

	sigwait(signals, &number);
	sigprocmask(SIG_UNBLOCK, signals, NULL);
}

/* Not one that is ignored, as under nohup. */
static void block_stop_signals(sigset_t *signals)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;

	sigemptyset(signals);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(signals, numbers[i]);
	sigprocmask(SIG_BLOCK, signals, NULL);
}

int command_serve(int argc, char **argv)
{
	struct serve serve = { .service = { .size = sizeof(serve.service),
					    .announced = say_serving } };
	struct shmbus_server *server = NULL;
	struct shmbus *bus;
	sigset_t signals;
	int rc;

	parse_arguments(&parser, argc, argv, ARGP_IN_ORDER, &serve);
	serve.service.handle = serve.echo ? echo : handler_run;
	/* Or it would win the election and fail every call. */
	if (!serve.echo && !can_run(serve.service.context))
		return complain(EX_UNAVAILABLE, "cannot run %s: there is no such program",
				*(char **)serve.service.context);
	/* If it were ignored, the commands' statuses would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	block_stop_signals(&signals);
	rc = open_bus(0, &bus);
	if (rc == 0)
		rc = shmbus_serve(bus, serve.name, &serve.service, &server);
	if (rc == 0)
		await_stop_signal(&signals);
	shmbus_server_close(server);
	shmbus_close(bus);
	return conclude(rc);
}
