#ifndef PEER_LIST_H
#define PEER_LIST_H

#include "client/record.h"

#include <shmbus/peer.h>

/* What users are told of a client. */
void peer_describe(struct client *self, const struct client_record *client,
		   struct shmbus_peer *peer);

#endif
