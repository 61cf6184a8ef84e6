#include "taps.h"

static void free_tap(void *data)
{
	struct tap *tap = data;

	shmbus_channel_close(tap->channel);
	g_free(tap->name);
	g_free(tap);
}

static void note_channel(void *context, const struct shmbus_channel_info *channel)
{
	struct taps *taps = context;
	struct tap *tap = g_hash_table_lookup(taps->by_name, channel->name);
	uint32_t others;

	if (!tap) {
		tap = g_new0(struct tap, 1);
		tap->name = g_strdup(channel->name);
		g_hash_table_insert(taps->by_name, tap->name, tap);
	}
	if (tap->first_sequence != channel->first_sequence) {
		tap->first_sequence = channel->first_sequence;
		tap->next_sequence = taps->begun ? channel->first_sequence : channel->next_sequence;
	}
	/* Or a monitor would keep every name that it had ever seen in the table. */
	others = channel->listener_count + channel->post_only_count - (tap->channel != NULL);
	tap->found =
		others || tap->next_sequence < channel->next_sequence ? TAP_WANTED : TAP_UNWANTED;
}

static int open_tap(struct shmbus *bus, struct tap *tap)
{
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = SHMBUS_LOSSY,
						  .from_sequence = tap->next_sequence };
	int rc = shmbus_channel_open(bus, tap->name, &options, &tap->channel);

	return rc < 0 ? rc : shmbus_channel_watch(tap->channel, tap);
}

int taps_refresh(struct taps *taps)
{
	GHashTableIter each;
	struct tap *tap;
	int rc;

	if (!taps->by_name)
		taps->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_tap);
	rc = shmbus_channel_query(taps->bus, note_channel, taps);
	taps->begun = true;
	g_hash_table_iter_init(&each, taps->by_name);
	while (rc == 0 && g_hash_table_iter_next(&each, NULL, (void **)&tap)) {
		if (tap->found == TAP_GONE) {
			g_hash_table_iter_remove(&each);
			continue;
		}
		if (tap->found == TAP_UNWANTED)
			g_clear_pointer(&tap->channel, shmbus_channel_close);
		else if (!tap->channel)
			rc = open_tap(taps->bus, tap);
		tap->found = TAP_GONE;
	}
	return rc;
}

void taps_free(struct taps *taps)
{
	g_clear_pointer(&taps->by_name, g_hash_table_unref);
}
