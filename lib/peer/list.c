#include "peer/list.h"

#include "client/handle.h"
#include "peer/address.h"

#include <string.h>

void peer_describe(struct client *self, const struct client_record *client,
		   struct shmbus_peer *peer)
{
	*peer = (struct shmbus_peer){ .client = client->id,
				      .since_ns = client->profile.since,
				      .pid = client->process.pid };
	memcpy(peer->label, client->profile.label, SHMBUS_LABEL_MAX);
	if (process_is_visible(&self->process, &client->process))
		peer->flags |= SHMBUS_PEER_LOCAL;
	if (client->extended)
		peer->flags |= SHMBUS_PEER_EXTENDED;
	if (client->standing != CLIENT_ALIVE)
		return;
	peer->unread = address_unread(self, client->id);
	if (process_is_stopped(&self->process, &client->process))
		peer->flags |= SHMBUS_PEER_STOPPED;
}

int shmbus_peers(struct shmbus *bus, void (*visit)(void *context, const struct shmbus_peer *peer),
		 void *context)
{
	struct client_record client;
	struct shmbus_peer peer;
	struct handle handle;
	int rc = visit ? handle_borrow(&handle, bus) : fail_null("the visitor");

	if (rc < 0)
		return rc;
	for (uint32_t slot = 0; client_read(&bus->client, slot, &client); slot++) {
		if (client.standing == CLIENT_ALIVE) {
			peer_describe(&bus->client, &client, &peer);
			visit(context, &peer);
		}
	}
	return handle_return(&handle, 0);
}
