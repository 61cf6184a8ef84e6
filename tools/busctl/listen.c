#include "cli.h"
#include "output.h"
#include "recording.h"

#include <errno.h>

enum { OPTION_RAW = OPTION_FIRST_OWN, OPTION_COUNT, OPTION_TIMEOUT, OPTION_LOSSY };

struct listen {
	const char *channel;
	bool json;
	bool raw;
	uint32_t flags;
	uint64_t count;
	int64_t timeout;
};

static struct shmbus_channel *volatile listening;
static volatile sig_atomic_t signalled;

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct listen *listen = state->input;

	switch (key) {
	case OPTION_JSON:
		listen->json = true;
		return 0;
	case OPTION_RAW:
		listen->raw = true;
		return 0;
	case OPTION_LOSSY:
		listen->flags = SHMBUS_LOSSY;
		return 0;
	case OPTION_COUNT:
		listen->count = parse_number(state, argument, 10, INT64_MAX);
		return 0;
	case OPTION_TIMEOUT:
		listen->timeout = parse_seconds(state, argument);
		return 0;
	case ARGP_KEY_END:
		if (listen->raw && listen->json)
			usage_error(state, "choose one of --raw and --json");
		return 0;
	default:
		return parse_name(key, argument, state, "CHANNEL", &listen->channel);
	}
}

static const struct argp_option flags[] = {
	{ "json", OPTION_JSON, NULL, 0, "Print a JSON object for each message or gap", 0 },
	{ "raw", OPTION_RAW, NULL, 0, "Print no newline after a message", 0 },
	{ "count", OPTION_COUNT, "N", 0, "Exit after N messages", 0 },
	{ "timeout", OPTION_TIMEOUT, "SECONDS", 0, "Exit 75 after this long without one", 0 },
	{ "lossy", OPTION_LOSSY, NULL, 0, "Miss messages rather than slow a sender", 0 },
	{ 0 },
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "CHANNEL",
	.doc = "Print each message posted to CHANNEL. \"listening\" on stderr says that none can "
	       "be "
	       "missed from then on.",
	.children = bus_options,
};

static void stop(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	(void)context;
	signalled = true;
	shmbus_channel_cancel(listening);
}

static void print(const struct listen *listen, const struct shmbus_message *message)
{
	if (listen->json) {
		output_json(recording_encode(listen->channel, message));
	} else if (message->lost) {
		complain(EX_OK, "%s", shmbus_last_error());
	} else {
		output_payload(message->data, message->size);
		if (!listen->raw)
			putchar('\n');
	}
}

static int print_messages(const struct listen *listen)
{
	struct shmbus_message message;

	for (uint64_t printed = 0; printed < listen->count && !signalled && !ferror(stdout);) {
		int rc = shmbus_receive(listening, &message, 0);

		if (rc == -EAGAIN && output_flush() == EX_OK)
			rc = shmbus_receive(listening, &message, listen->timeout);
		if (rc == -ECANCELED || ferror(stdout))
			break;
		if (rc < 0 && rc != -EOVERFLOW)
			return conclude(rc);
		print(listen, &message);
		printed += rc == 0;
	}
	return output_flush();
}

int command_listen(int argc, char **argv)
{
	struct listen listen = { .count = UINT64_MAX, .timeout = SHMBUS_FOREVER };
	struct shmbus_channel_options options = { .size = sizeof(options) };
	struct shmbus_channel *channel = NULL;
	struct shmbus *bus;
	int rc, status;

	parse_arguments(&parser, argc, argv, 0, &listen);
	options.flags = listen.flags;
	rc = open_bus(0, &bus);
	if (rc == 0)
		rc = shmbus_channel_open(bus, listen.channel, &options, &channel);
	status = conclude(rc);
	if (rc == 0) {
		listening = channel;
		catch_signal(SIGINT, stop);
		catch_signal(SIGTERM, stop);
		catch_signal(SIGHUP, stop);
		fputs("listening\n", stderr);
		status = print_messages(&listen);
		listening = NULL;
	}
	shmbus_channel_close(channel);
	shmbus_close(bus);
	return status;
}
