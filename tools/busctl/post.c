/* `post` and `send`, which differ only in who gets the messages. */
#include "cli.h"
#include "input.h"
#include "recording.h"

#include <errno.h>
#include <unistd.h>

enum { OPTION_LINES = OPTION_FIRST_OWN, OPTION_OVERRUN, OPTION_TIMEOUT };

struct post {
	bool direct;
	/* A channel, or the id of a client. */
	const char *destination;
	uint64_t client;
	const char *message;
	bool lines;
	bool json;
	uint32_t flags;
	int64_t timeout;
	/* Whether a long wait is yet to be explained on the terminal. */
	bool explains;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct post *post = state->input;

	switch (key) {
	case OPTION_LINES:
		post->lines = true;
		return 0;
	case OPTION_JSON:
		post->json = true;
		return 0;
	case OPTION_OVERRUN:
		post->flags |= SHMBUS_OVERRUN;
		return 0;
	case OPTION_TIMEOUT:
		post->timeout = parse_seconds(state, argument);
		return 0;
	case ARGP_KEY_END:
		if (post->message && (post->lines || post->json))
			usage_error(state, "--%s reads stdin, so it takes no MESSAGE",
				    post->json ? "json" : "lines");
		if (post->direct)
			post->client = parse_number(state, post->destination, 10, UINT64_MAX);
		return 0;
	default:
		return parse_name(key, argument, state, post->direct ? "CLIENT" : "CHANNEL",
				  post->destination ? &post->message : &post->destination);
	}
}

/* All but the first are for `send` too. */
static const struct argp_option flags[] = {
	{ "overrun", OPTION_OVERRUN, NULL, 0, "Never wait; slow listeners get a gap", 0 },
	{ "lines", OPTION_LINES, NULL, 0, "Send each line of stdin as a message", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Replay what listen --json printed", 0 },
	{ "timeout", OPTION_TIMEOUT, "SECONDS", 0,
	  "Exit 75 if a message waits this long for a slow listener", 0 },
	{},
};

static const struct argp post_parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "CHANNEL [MESSAGE]",
	.doc = "Send MESSAGE, or else all of stdin, to everyone who listens on CHANNEL.",
	.children = bus_options,
};

static const struct argp send_parser = {
	.options = flags + 1,
	.parser = parse,
	.args_doc = "CLIENT [MESSAGE]",
	.doc = "Send MESSAGE, or else all of stdin, to the one client whose id `peers` shows as "
	       "CLIENT. "
	       "Exit 69 if it is not there.",
	.children = bus_options,
};

static int post_one(struct post *post, struct shmbus_channel *channel, enum shmbus_format format,
		    struct shmbus_payload message)
{
	int64_t timeout = post->timeout;

	if (post->explains && timeout > NOTICE_AFTER) {
		int rc = shmbus_post_as(channel, format, message.data, message.size, NOTICE_AFTER);

		if (rc != -ETIMEDOUT)
			return conclude(rc);
		complain(EX_OK, "waiting, because %s", shmbus_last_error());
		post->explains = false;
		timeout -= timeout == SHMBUS_FOREVER ? 0 : NOTICE_AFTER;
	}
	return conclude(shmbus_post_as(channel, format, message.data, message.size, timeout));
}

static int post_line(struct post *post, struct shmbus_channel *channel, struct shmbus_payload line,
		     size_t number)
{
	enum shmbus_format format = SHMBUS_PLAIN;
	GBytes *decoded = NULL;
	int status = EX_OK;

	if (post->json) {
		status = recording_decode(line, number, &decoded, &format);
		if (!decoded)
			return status;
		line.data = g_bytes_get_data(decoded, &line.size);
	}
	status = post_one(post, channel, format, line);
	if (decoded)
		g_bytes_unref(decoded);
	return status;
}

static int post_input(struct post *post, struct shmbus_channel *channel)
{
	struct input input = { .limit = post->json ? RECORD_MAX : SHMBUS_MESSAGE_MAX,
			       .limit_text = post->json ? RECORD_MAX_TEXT : "16 MiB" };
	struct shmbus_payload piece;
	int status = EX_OK;

	if (post->lines || post->json) {
		while (status == EX_OK && input_line(&input, &piece))
			status = post_line(post, channel, piece, input.line);
		if (status != EX_OK)
			complain(status, "nothing was posted from line %zu on", input.line);
	} else if (input_all(&input, &piece)) {
		status = post_one(post, channel, SHMBUS_PLAIN, piece);
	}
	input_free(&input);
	return status != EX_OK ? status : input.status;
}

static int open_destination(const struct post *post, struct shmbus *bus,
			    struct shmbus_channel **channel)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = post->flags };

	if (!post->direct)
		return conclude(shmbus_channel_open(bus, post->destination, &options, channel));
	/* An id that nobody had until this very process was given it. */
	if (post->client == shmbus_client_id(bus))
		return complain(EX_UNAVAILABLE, "the bus has never had a client %s",
				post->destination);
	return conclude(shmbus_peer_open(bus, post->client, channel));
}

static int run(const struct argp *parser, int argc, char **argv)
{
	struct post post = { .direct = parser == &send_parser,
			     .flags = SHMBUS_POST_ONLY,
			     .timeout = SHMBUS_FOREVER,
			     .explains = isatty(STDERR_FILENO) };
	struct shmbus_channel *channel = NULL;
	struct shmbus *bus;
	int status;

	parse_arguments(parser, argc, argv, 0, &post);
	status = conclude(open_bus(post.direct ? SHMBUS_EXISTING : 0, &bus));
	if (status == EX_OK)
		status = open_destination(&post, bus, &channel);
	if (status == EX_OK && post.message)
		status = post_one(&post, channel, SHMBUS_PLAIN,
				  (struct shmbus_payload){ post.message, strlen(post.message) });
	else if (status == EX_OK)
		status = post_input(&post, channel);
	shmbus_channel_close(channel);
	shmbus_close(bus);
	return status;
}

int command_post(int argc, char **argv)
{
	return run(&post_parser, argc, argv);
}

int command_send(int argc, char **argv)
{
	return run(&send_parser, argc, argv);
}
