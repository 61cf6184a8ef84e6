/* A client's own end of its inbox. Both calls are for a thread that is inside some handle's call.
 */
#ifndef PEER_INBOX_H
#define PEER_INBOX_H

#include "client/bus.h"

/* See that direct messages become events. */
int inbox_watch(struct shmbus *bus);

/* Move what it holds into private memory, as far as that may grow, so that its senders go on. */
void inbox_set_aside(struct shmbus *bus);

#endif
