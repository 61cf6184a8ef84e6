/* One connection to the broker, from its subscriptions to its first failure. For one thread. */
#ifndef BRIDGE_CONNECTION_H
#define BRIDGE_CONNECTION_H

#include "outbox.h"
#include "relay.h"

#include <nats/nats.h>

struct connection;

/* Takes the client's connection. */
struct connection *connection_new(natsConnection *nats, struct outbox *outbox);
void connection_free(struct connection *connection);

/* Subscribe, and announce the stream. `resumes` is for courier_start(). */
natsStatus connection_add(struct connection *connection, const struct relay *relay,
			  struct stream *stream, bool resumes);

/* Have the broker confirm all that was sent, and start delivering on the new subscriptions. */
natsStatus connection_confirm(struct connection *connection);

/*
 * Send the heartbeats that are due, wait for the next or for the outbox, and check for failure. A
 * nudge of the outbox makes them due.
 */
natsStatus connection_await(struct connection *connection);

/* Takes the parcel, whose stream has been added. */
natsStatus connection_send(struct connection *connection, struct parcel *parcel);

#endif
