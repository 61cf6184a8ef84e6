/* Lines through two commands, from a file to the last line printed. */
#include "cases.h"
#include "redis.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINE_SIZE 64

struct pipeline {
	/* Both run in the scratch folder. */
	const char *listener;
	const char *sender;
	/* What the sender is given around each line. */
	const char *prefix;
	const char *suffix;
	/* What the listener prints before it can miss nothing, and for each message. */
	unsigned first_lines;
	unsigned lines_each;
	unsigned messages;
};

struct command {
	const char *text;
	int output;
};

static void run_command(void *context, unsigned)
{
	const struct command *command = context;

	unpin();
	require(chdir(scratch_path(".")) == 0 && dup2(command->output, STDOUT_FILENO) >= 0,
		"cannot set a command up");
	execl("/bin/sh", "sh", "-c", command->text, NULL);
	give_up("cannot run the shell");
}

static void write_input(const struct pipeline *pipeline)
{
	FILE *file = fopen(scratch_path("input"), "w");

	require(file, "cannot write the input");
	for (unsigned i = 0; i < pipeline->messages; i++)
		fprintf(file, "%s%0*u%s", pipeline->prefix, LINE_SIZE, i, pipeline->suffix);
	fclose(file);
}

/* It leaves the last in *line. */
static void read_lines(FILE *output, unsigned count, char **line, size_t *capacity)
{
	while (count--)
		require(getline(line, capacity, output) > 0, "a listener has ended");
}

static double lines_per_second(const struct pipeline *pipeline)
{
	size_t capacity = 0;
	char *line = NULL;
	pid_t listener, sender;
	int64_t start, span;
	FILE *output;
	int ends[2];

	write_input(pipeline);
	require(pipe(ends) == 0, "cannot make a pipe");
	output = fdopen(ends[0], "r");
	require(output && setvbuf(output, NULL, _IOFBF, BUFSIZ * 8) == 0, "cannot read a pipe");
	listener = spawn(1, run_command, &(struct command){ pipeline->listener, ends[1] });
	close(ends[1]);
	read_lines(output, pipeline->first_lines, &line, &capacity);
	start = now_ns();
	sender = spawn(0, run_command, &(struct command){ pipeline->sender, STDOUT_FILENO });
	read_lines(output, pipeline->messages * pipeline->lines_each, &line, &capacity);
	span = now_ns() - start;
	require(line && strtoul(line, NULL, 10) == pipeline->messages - 1, "a line was lost");
	await_success(sender);
	dismiss(listener);
	fclose(output);
	free(line);
	unlink(scratch_path("input"));
	return pipeline->messages * 1e9 / (double)span;
}

#define BUSCTL "exec '" BUILD_DIR "/busctl' --bus ./bus "
#define REDIS_CLI "exec redis-cli -s " REDIS_SOCKET " "

static void busctl_against_redis_cli(const struct benchmark *, struct result *result)
{
	static const struct pipeline own = { BUSCTL "listen lines 2>&1",
					     BUSCTL "post --lines lines <input",
					     "",
					     "\n",
					     1,
					     1,
					     2000000 };
	static const struct pipeline peer = { REDIS_CLI "subscribe lines",
					      REDIS_CLI "--pipe <input >/dev/null",
					      "*3\r\n$7\r\nPUBLISH\r\n$5\r\nlines\r\n$64\r\n",
					      "\r\n",
					      3,
					      3,
					      200000 };
	pid_t server = redis_start();

	result->baseline = (struct figure){ .value = lines_per_second(&peer), .unit = PER_SECOND };
	result->baseline_name = "redis-cli";
	dismiss(server);
	result->own = (struct figure){ .value = lines_per_second(&own), .unit = PER_SECOND };
}

const struct benchmark command_benchmarks[] = {
	{ "busctl post --lines to listen", busctl_against_redis_cli, .faster = 5 },
	{},
};
