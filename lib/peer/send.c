/* The sender's end of an inbox. */
#include "channel/channel.h"
#include "peer/address.h"
#include "peer/inbox.h"

static int find_seat(struct client *self, const void *client, bool, struct name_place *place)
{
	return address_join(self, *(const uint64_t *)client, place);
}

int shmbus_peer_open(struct shmbus *bus, uint64_t client, struct shmbus_channel **channel)
{
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = SHMBUS_POST_ONLY };
	int rc = channel_open(bus, &(struct channel_way){ .find_seat = find_seat, .key = &client },
			      &options, channel);

	if (rc == 0) {
		(*channel)->recipient = client;
		(*channel)->before_waiting = inbox_set_aside;
	}
	return rc;
}

int shmbus_send(struct shmbus *bus, uint64_t client, const void *data, size_t size,
		int64_t timeout_ns)
{
	struct shmbus_channel *channel;
	int rc = shmbus_peer_open(bus, client, &channel);

	if (rc < 0)
		return rc;
	rc = shmbus_post(channel, data, size, timeout_ns);
	shmbus_channel_close(channel);
	return rc;
}
