#include "cli.h"
#include "output.h"
#include "recording.h"
#include "stream.h"

#include <errno.h>
#include <inttypes.h>

enum { OPTION_RAW = OPTION_FIRST_OWN, OPTION_COUNT, OPTION_TIMEOUT, OPTION_LOSSY, OPTION_DIRECT };

struct listen {
	/* From each name, given once or more, to its handle. */
	GHashTable *channels;
	bool direct;
	bool json;
	bool raw;
	uint32_t flags;
	uint64_t count;
	int64_t timeout;
};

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
	case OPTION_DIRECT:
		listen->direct = true;
		return 0;
	case ARGP_KEY_ARG:
		g_hash_table_insert(listen->channels, argument, NULL);
		return 0;
	case ARGP_KEY_END:
		if (!listen->direct && !g_hash_table_size(listen->channels))
			usage_error(state, "CHANNEL is missing");
		if (listen->raw && listen->json)
			usage_error(state, "choose one of --raw and --json");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option flags[] = {
	{ "json", OPTION_JSON, NULL, 0, "Print a JSON object for each message or gap", 0 },
	{ "raw", OPTION_RAW, NULL, 0, "Print no newline after a message", 0 },
	{ "count", OPTION_COUNT, "N", 0, "Exit after N messages", 0 },
	{ "timeout", OPTION_TIMEOUT, "SECONDS", 0, "Exit 75 after this long without one", 0 },
	{ "lossy", OPTION_LOSSY, NULL, 0, "Miss messages rather than slow a sender", 0 },
	{ "direct", OPTION_DIRECT, NULL, 0, "Say this client's id on stderr, and need no CHANNEL",
	  0 },
	{},
};

static const struct argp parser = {
	.options = flags,
	.parser = parse,
	.args_doc = "CHANNEL...",
	.doc = "Print each message posted to a CHANNEL, or sent to this client. \"listening\" on "
	       "stderr says that none can be missed from then on. Order is kept within each "
	       "channel.",
	.children = bus_options,
};

static void print(const struct listen *listen, const struct shmbus_event *event)
{
	if (listen->json) {
		output_json(recording_encode(event->context, &event->message));
	} else if (event->type == SHMBUS_EVENT_GAP) {
		complain(EX_OK, "on \"%s\", %s", (const char *)event->context, shmbus_last_error());
	} else {
		output_payload(event->message.data, event->message.size);
		if (!listen->raw)
			putchar('\n');
	}
}

static int print_messages(const struct listen *listen, struct shmbus *bus)
{
	struct shmbus_event event;
	int rc = 0;

	if (listen->direct)
		fprintf(stderr, "client %" PRIu64 "\n", shmbus_client_id(bus));
	stream_begin(bus);
	for (uint64_t printed = 0;
	     printed < listen->count && (rc = stream_next(&event, listen->timeout)) == 0;
	     printed += event.type != SHMBUS_EVENT_GAP)
		print(listen, &event);
	return stream_end(rc);
}

static int subscribe(const struct listen *listen, struct shmbus *bus)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = listen->flags };
	struct shmbus_channel *channel;
	GHashTableIter each;
	void *name;
	int rc = 0;

	g_hash_table_iter_init(&each, listen->channels);
	while (rc == 0 && g_hash_table_iter_next(&each, &name, NULL)) {
		rc = shmbus_channel_open(bus, name, &options, &channel);
		g_hash_table_iter_replace(&each, channel);
		if (rc == 0)
			rc = shmbus_channel_watch(channel, name);
	}
	return rc;
}

int command_listen(int argc, char **argv)
{
	struct listen listen = { .channels = g_hash_table_new_full(
					 g_str_hash, g_str_equal, NULL,
					 (GDestroyNotify)shmbus_channel_close),
				 .count = UINT64_MAX,
				 .timeout = SHMBUS_FOREVER };
	struct shmbus *bus;
	int rc, status;

	parse_arguments(&parser, argc, argv, 0, &listen);
	rc = open_bus(0, &bus);
	if (rc == 0)
		rc = subscribe(&listen, bus);
	status = rc < 0 ? conclude(rc) : print_messages(&listen, bus);
	g_hash_table_unref(listen.channels);
	shmbus_close(bus);
	return status;
}
