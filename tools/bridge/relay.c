#include "relay.h"

#include "names.h"

static int open_handle(const struct relay *relay, uint32_t flags, struct shmbus_channel **handle)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = flags };

	return shmbus_channel_open(relay->bus, relay->channel, &options, handle);
}

/* Other channels have no history, but an invalidation matters however old it is. */
static bool needs_gap(const char *channel, const struct shmbus_grant *grant)
{
	return grant->previous != SHMBUS_PREVIOUS_NONE ||
	       g_str_has_prefix(channel, SHMBUS_CACHE_PREFIX);
}

int relay_open(struct shmbus *bus, const char *channel, const char *subject_prefix,
	       const struct shmbus_grant *grant, struct relay **opened)
{
	struct relay *relay = g_new(struct relay, 1);
	int rc;

	*relay = (struct relay){ .bus = bus,
				 .channel = channel,
				 .subject = subject_of_channel(subject_prefix, channel),
				 .lock_name = lock_name_of_channel(channel),
				 .term = grant->token,
				 .begins_with_gap = needs_gap(channel, grant) };
	rc = open_handle(relay, 0, &relay->listener);
	if (rc == 0)
		rc = open_handle(relay, SHMBUS_POST_ONLY, &relay->poster);
	if (rc == 0)
		*opened = relay;
	else
		relay_close(relay);
	return rc;
}

void relay_close(struct relay *relay)
{
	shmbus_channel_close(relay->listener);
	shmbus_channel_close(relay->poster);
	g_free(relay->subject);
	g_free(relay->lock_name);
	g_free(relay);
}

bool relay_is_elected(const struct relay *relay)
{
	return shmbus_token_verify(relay->bus, relay->lock_name, relay->term) == 0;
}

struct census {
	const struct relay *relay;
	bool has_listeners;
};

static void count_listeners(void *context, const struct shmbus_channel_info *channel)
{
	struct census *census = context;

	if (strcmp(channel->name, census->relay->channel) == 0)
		census->has_listeners = channel->listener_count > 1;
}

bool relay_has_listeners(const struct relay *relay)
{
	struct census census = { relay, true };

	shmbus_channel_query(relay->bus, count_listeners, &census);
	return census.has_listeners;
}
