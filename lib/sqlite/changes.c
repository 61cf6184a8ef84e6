#include "sqlite/changes.h"

#include <string.h>

int changes_open(struct changes *changes, struct shmbus *bus, const char *name)
{
	/* A listener that is stuck must not stop the database: it gets a gap. */
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = SHMBUS_POST_ONLY | SHMBUS_OVERRUN };
	struct shmbus_cache_options writer = { .size = sizeof(writer),
					       .flags = SHMBUS_INVALIDATE_ONLY };
	int rc = shmbus_cache_open(bus, name, &writer, &changes->cache);

	return rc < 0 ? rc : shmbus_channel_open(bus, name, &options, &changes->channel);
}

void changes_close(struct changes *changes)
{
	shmbus_channel_close(changes->channel);
	shmbus_cache_close(changes->cache);
	*changes = (struct changes){};
}

static int bracket(struct changes *changes, const struct tables *tables,
		   int (*side)(struct shmbus_cache *, enum shmbus_scope, const void *, size_t))
{
	int rc = tables->all ? side(changes->cache, SHMBUS_EVERYTHING, NULL, 0) : 0;

	for (unsigned i = 0; rc == 0 && !tables->all && i < tables->count; i++)
		rc = side(changes->cache, SHMBUS_TAG, tables->names[i], strlen(tables->names[i]));
	return rc;
}

static int broadcast(struct changes *changes, const struct tables *tables)
{
	struct shmbus_payload names[TABLES_MAX];

	for (unsigned i = 0; i < tables->count; i++)
		names[i] = (struct shmbus_payload){ tables->names[i], strlen(tables->names[i]) };
	if (!tables->all && shmbus_post_batch(changes->channel, names, tables->count, 0) == 0)
		return 0;
	/* This needs no room for a payload. */
	return shmbus_post(changes->channel, "", 0, 0);
}

int changes_begin(struct changes *changes, const struct tables *tables)
{
	return bracket(changes, tables, shmbus_cache_begin);
}

int changes_end(struct changes *changes, const struct tables *tables)
{
	int rc = bracket(changes, tables, shmbus_cache_end);

	return rc < 0 ? rc : broadcast(changes, tables);
}
