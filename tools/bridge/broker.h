/* Connecting with the NATS client. Its own reconnecting is off: see link.h. */
#ifndef BRIDGE_BROKER_H
#define BRIDGE_BROKER_H

#include "bridge_options.h"

#include <nats/nats.h>

/* Returns an exit status, and reports a failure. `on_close` runs on one of the client's threads. */
int broker_configure(const struct bridge_options *given, natsConnectionHandler on_close,
		     void *context, natsOptions **options);

/* As natsConnection_Connect(), but it also gives up a TLS handshake that hangs. */
natsStatus broker_connect(natsOptions *options, natsConnection **connection);

/* The exit status for a failure that trying again will not mend, and otherwise 0. */
int broker_refusal(natsStatus status);

/* The same for a failure to connect. */
int broker_login_refusal(natsStatus status);

/* Why this thread's last call, or else the connection, failed. That may be NULL. For g_free(). */
char *broker_explain(natsConnection *connection, natsStatus status);

#endif
