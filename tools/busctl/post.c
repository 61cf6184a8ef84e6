#include "cli.h"
#include "input.h"
#include "recording.h"

enum { OPTION_LINES = OPTION_FIRST_OWN, OPTION_OVERRUN, OPTION_TIMEOUT };

struct post {
	const char *channel;
	const char *message;
	bool lines;
	bool json;
	uint32_t flags;
	int64_t timeout;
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
		return 0;
	default:
		return parse_name(key, argument, state, "CHANNEL",
				  post->channel ? &post->message : &post->channel);
	}
}

static const struct argp_option flags[] = {
	{ "lines", OPTION_LINES, NULL, 0, "Post each line of stdin as a message", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Replay what listen --json printed", 0 },
	{ "overrun", OPTION_OVERRUN, NULL, 0, "Never wait; slow listeners get a gap", 0 },
	{ "timeout", OPTION_TIMEOUT, "SECONDS", 0,
	  "Exit 75 if a message waits this long for a slow listener", 0 },
	{ 0 },
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "CHANNEL [MESSAGE]",
	.doc = "Send MESSAGE, or else all of stdin, to everyone who listens on CHANNEL.",
	.children = bus_options,
};

static int post_line(const struct post *post, struct shmbus_channel *channel,
		     struct shmbus_payload line, size_t number)
{
	GBytes *decoded = NULL;
	int status = EX_OK;

	if (post->json) {
		status = recording_decode(line, number, &decoded);
		if (!decoded)
			return status;
		line.data = g_bytes_get_data(decoded, &line.size);
	}
	status = conclude(shmbus_post(channel, line.data, line.size, post->timeout));
	if (decoded)
		g_bytes_unref(decoded);
	return status;
}

static int post_input(const struct post *post, struct shmbus_channel *channel)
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
		status = conclude(shmbus_post(channel, piece.data, piece.size, post->timeout));
	}
	input_free(&input);
	return status != EX_OK ? status : input.status;
}

int command_post(int argc, char **argv)
{
	struct post post = { .flags = SHMBUS_POST_ONLY, .timeout = SHMBUS_FOREVER };
	struct shmbus_channel_options options = { .size = sizeof(options) };
	struct shmbus_channel *channel = NULL;
	struct shmbus *bus;
	int rc, status;

	parse_arguments(&parser, argc, argv, 0, &post);
	options.flags = post.flags;
	rc = open_bus(0, &bus);
	if (rc == 0)
		rc = shmbus_channel_open(bus, post.channel, &options, &channel);
	if (rc == 0 && post.message)
		rc = shmbus_post(channel, post.message, strlen(post.message), post.timeout);
	status = rc < 0 || post.message ? conclude(rc) : post_input(&post, channel);
	shmbus_channel_close(channel);
	shmbus_close(bus);
	return status;
}
