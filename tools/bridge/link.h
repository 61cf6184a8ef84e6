/*
 * The thread that keeps a connection to the broker and empties the outbox into it.
 *
 * After any failure it makes a new connection. The client's own reconnecting would go on after a
 * write that timed out halfway, and would not say at which frame a subscription has its hole.
 */
#ifndef BRIDGE_LINK_H
#define BRIDGE_LINK_H

#include "bridge_options.h"
#include "relay.h"

struct link;

/*
 * Returns an exit status. It tries to log in, so that even a standby with wrong credentials
 * fails now. A broker that cannot be reached is no failure.
 */
int link_open(const struct bridge_options *options, struct link **link);

/* Relay these too. They are emptied out of the array, and must outlive the link. */
void link_add(struct link *link, GPtrArray *relays);

/* If it is connected, it first sends all that has been posted. NULL is ignored. */
void link_close(struct link *link);

#endif
