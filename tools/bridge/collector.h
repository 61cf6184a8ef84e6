/* The thread that packs a channel's local posts into parcels, whatever state the broker is in. */
#ifndef BRIDGE_COLLECTOR_H
#define BRIDGE_COLLECTOR_H

#include "outbox.h"
#include "relay.h"

struct collector;

struct collector *collector_start(const struct relay *relay, struct outbox *outbox,
				  struct stream *stream);

/* It first collects what has been posted so far. */
void collector_stop(struct collector *collector);

#endif
