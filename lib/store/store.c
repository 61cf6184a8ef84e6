/* Opening and closing a store handle. */
#include "store/store.h"

#include <inttypes.h>
#include <stdlib.h>

static int find_seat(struct client *self, const void *, bool listens, struct name_place *place)
{
	struct store_root *root = store_root(self);

	cas(&root->format, 0, STORE_FORMAT);
	if (load(&root->format) != STORE_FORMAT)
		return fail(-EPROTO,
			    "the store has format %" PRIu64 ", but this build has format %d",
			    load(&root->format), STORE_FORMAT);
	*place = (struct name_place){ .entry = &root->log, .number = RING_OF_STORE };
	return name_take_seat(self, &channel_kind, !listens, place);
}

int log_open(struct shmbus *bus, uint32_t flags, size_t size, struct shmbus_channel **channel)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = flags };

	return channel_open(bus, &(struct channel_way){ .find_seat = find_seat, .size = size },
			    &options, channel);
}

/* Every later read of the log goes by the version, which must therefore lie within it. */
static int check_version(struct shmbus_store *store)
{
	uint64_t version = load(&store_root(store->index.self)->totals.version), tail;
	int rc = ring_tail(&store->channel.ring, 0, &tail);

	return rc == 0 && version > tail ? fail_damaged("the store is ahead of its log") : rc;
}

int shmbus_store_open(struct shmbus *bus, const struct shmbus_store_options *given,
		      struct shmbus_store **opened)
{
	struct shmbus_store_options options;
	struct shmbus_channel *channel;
	struct shmbus_store *store;
	int rc;

	if (!opened)
		return fail_null("the place for the store");
	*opened = NULL;
	rc = options_copy(&options, sizeof(options), given);
	if (rc < 0)
		return rc;
	if (options.flags & ~(SHMBUS_CHANGES | SHMBUS_LOSSY) || options.flags == SHMBUS_LOSSY ||
	    options.reserved)
		return fail(-EINVAL,
			    "the store's flags are SHMBUS_CHANGES, and with that SHMBUS_LOSSY");
	rc = log_open(bus, options.flags ? options.flags & SHMBUS_LOSSY : SHMBUS_POST_ONLY,
		      sizeof(*store), &channel);
	if (rc < 0)
		return rc;
	store = (struct shmbus_store *)channel;
	store->index.self = channel->ring.self;
	rc = HANDLE_CALL(store, 0, check_version(store));
	if (rc < 0)
		shmbus_store_close(store);
	else
		*opened = store;
	return rc;
}

void shmbus_store_close(struct shmbus_store *store)
{
	if (store)
		free(store->value);
	shmbus_channel_close((struct shmbus_channel *)store);
}

void shmbus_store_cancel(struct shmbus_store *store)
{
	handle_cancel((struct handle *)store);
}
