#include "sqlite/changes.h"

#include <string.h>

int changes_open(struct changes *changes, struct shmbus *bus, const char *name)
{
	/* A listener that is stuck must not stop the database: it gets a gap. */
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = SHMBUS_POST_ONLY | SHMBUS_OVERRUN };

	return shmbus_channel_open(bus, name, &options, &changes->channel);
}

void changes_close(struct changes *changes)
{
	shmbus_channel_close(changes->channel);
	changes->channel = NULL;
}

int changes_tell(struct changes *changes, const struct tables *tables)
{
	struct shmbus_payload names[TABLES_MAX];

	for (unsigned i = 0; i < tables->count; i++)
		names[i] = (struct shmbus_payload){ tables->names[i], strlen(tables->names[i]) };
	if (!tables->all && shmbus_post_batch(changes->channel, names, tables->count, 0) == 0)
		return 0;
	/* This needs no room for a payload. */
	return shmbus_post(changes->channel, "", 0, 0);
}
