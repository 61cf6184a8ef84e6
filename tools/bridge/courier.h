/*
 * The thread that posts one subscription's frames to its channel, as messages and gaps. It waits
 * for slow listeners as any sender does. Meanwhile the client keeps frames, up to a limit.
 */
#ifndef BRIDGE_COURIER_H
#define BRIDGE_COURIER_H

#include "outbox.h"
#include "relay.h"

#include <nats/nats.h>

struct courier;

/*
 * The broker must have confirmed the subscription. If it `resumes`, it begins with a
 * gap, which is posted before this returns unless the channel is full.
 */
struct courier *courier_start(const struct relay *relay, natsSubscription *subscription,
			      struct outbox *outbox, bool resumes);

/* Close the connection first. */
void courier_stop(struct courier *courier);

#endif
