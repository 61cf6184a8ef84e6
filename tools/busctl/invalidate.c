#include "cli.h"
#include "input.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPTION_TAG = OPTION_FIRST_OWN, OPTION_ALL, OPTION_LINES };

struct invalidate {
	const char *name;
	GPtrArray *keys;
	GPtrArray *tags;
	bool all;
	bool lines;
	char *command;
	struct shmbus_cache *cache;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct invalidate *invalidate = state->input;

	if (key == OPTION_TAG)
		g_ptr_array_add(invalidate->tags, argument);
	else if (key == OPTION_ALL)
		invalidate->all = true;
	else if (key == OPTION_LINES)
		invalidate->lines = true;
	else if (key == 'c')
		invalidate->command = argument;
	else if (key == ARGP_KEY_ARG && invalidate->name)
		g_ptr_array_add(invalidate->keys, argument);
	else if (key != ARGP_KEY_END)
		return parse_name(key, argument, state, "CACHE", &invalidate->name);
	else if (!invalidate->keys->len && !invalidate->tags->len && !invalidate->all &&
		 !invalidate->lines)
		usage_error(state, "KEY is missing; --all drops everything");
	else if (invalidate->lines && invalidate->command)
		usage_error(state, "choose one of --lines and --command");
	return 0;
}

static const struct argp_option flags[] = {
	{ "tag", OPTION_TAG, "TAG", 0, "Drop the values that have this tag", 0 },
	{ "all", OPTION_ALL, NULL, 0, "Drop everything", 0 },
	{ "lines", OPTION_LINES, NULL, 0, "Take a key from each line of stdin", 0 },
	{ "command", 'c', "COMMAND", 0, "Keep them out of every cache while the shell runs this",
	  0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "CACHE [KEY...]",
	.doc = "Drop each KEY from CACHE in every process. Once this has exited, no get gives the "
	       "old value.",
	.children = bus_options,
};

static int apply(const struct invalidate *invalidate,
		 int (*action)(struct shmbus_cache *, enum shmbus_scope, const void *, size_t))
{
	int rc = invalidate->all ? action(invalidate->cache, SHMBUS_EVERYTHING, NULL, 0) : 0;

	for (guint i = 0; rc == 0 && i < invalidate->keys->len; i++)
		rc = action(invalidate->cache, SHMBUS_KEY, invalidate->keys->pdata[i],
			    strlen(invalidate->keys->pdata[i]));
	for (guint i = 0; rc == 0 && i < invalidate->tags->len; i++)
		rc = action(invalidate->cache, SHMBUS_TAG, invalidate->tags->pdata[i],
			    strlen(invalidate->tags->pdata[i]));
	return conclude(rc);
}

static int invalidate_lines(struct shmbus_cache *cache)
{
	struct input input = { .limit = SHMBUS_MESSAGE_MAX, .limit_text = "16 MiB" };
	struct shmbus_payload line;

	while (!input.status && input_line(&input, &line))
		input.status =
			conclude(shmbus_cache_invalidate(cache, SHMBUS_KEY, line.data, line.size));
	input_free(&input);
	return input.status;
}

/* If this process is killed, the change counts as going on until the command has ended too. */
static int run_bracketed(const struct invalidate *invalidate, struct shmbus *bus)
{
	int status = conclude(shmbus_extend_to_children(bus)), ended;
	pid_t child;

	if (status == EX_OK)
		status = apply(invalidate, shmbus_cache_begin);
	if (status != EX_OK)
		return status;
	signal(SIGCHLD, SIG_DFL);
	errno = posix_spawn(&child, "/bin/sh", NULL, NULL,
			    (char *[]){ "sh", "-c", invalidate->command, NULL }, environ);
	if (errno || waitpid(child, &ended, 0) < 0)
		return complain(EX_OSERR, "cannot run the shell: %s", strerror(errno));
	status = apply(invalidate, shmbus_cache_end);
	if (status != EX_OK)
		return status;
	return status_of_command(ended);
}

int command_invalidate(int argc, char **argv)
{
	struct shmbus_cache_options options = { .size = sizeof(options),
						.flags = SHMBUS_INVALIDATE_ONLY };
	g_autoptr(GPtrArray) keys = g_ptr_array_new(), tags = g_ptr_array_new();
	struct invalidate invalidate = { .keys = keys, .tags = tags };
	struct shmbus *bus;
	int status;

	parse_arguments(&parser, argc, argv, 0, &invalidate);
	status = conclude(open_bus(0, &bus));
	if (status == EX_OK)
		status = conclude(
			shmbus_cache_open(bus, invalidate.name, &options, &invalidate.cache));
	if (status == EX_OK)
		status = invalidate.command ? run_bracketed(&invalidate, bus)
					    : apply(&invalidate, shmbus_cache_invalidate);
	if (status == EX_OK && invalidate.lines)
		status = invalidate_lines(invalidate.cache);
	shmbus_cache_close(invalidate.cache);
	shmbus_close(bus);
	return status;
}
