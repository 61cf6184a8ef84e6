#include "names.h"

#include <shmbus.h>

#define CHANNEL_LOCK_PREFIX "bridge:"

char *subject_of_channel(const char *prefix, const char *channel)
{
	/* A token cannot be empty, and escaping never leaves a percent sign on its own. */
	g_autoptr(GString) token = g_string_new(*channel ? "" : "%");

	g_string_append_uri_escaped(token, channel, NULL, FALSE);
	g_string_replace(token, ".", "%2E", 0);
	return g_strconcat(prefix, ".", token->str, NULL);
}

char *lock_name_of_channel(const char *channel)
{
	g_autofree char *digest = NULL;

	if (strlen(CHANNEL_LOCK_PREFIX) + strlen(channel) <= SHMBUS_NAME_MAX)
		return g_strconcat(CHANNEL_LOCK_PREFIX, channel, NULL);
	digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, channel, -1);
	return g_strconcat("bridge#", digest, NULL);
}

char *lock_name_of_set(const GPtrArray *channels)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

	for (guint i = 0; i < channels->len; i++)
		g_checksum_update(sum, channels->pdata[i], (gssize)strlen(channels->pdata[i]) + 1);
	return g_strdup_printf("bridge-set#%.16s", g_checksum_get_string(sum));
}
