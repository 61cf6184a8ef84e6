/* A listener as a source of events. */
#ifndef CHANNEL_WATCH_H
#define CHANNEL_WATCH_H

#include "channel/channel.h"

/* Set channel->source up, as one of `kind`. */
void channel_prepare_source(struct shmbus_channel *channel, const struct source_kind *kind);

/* Whether a receive may find something. It reads nothing that is private to the handle's user. */
bool channel_is_due(struct source *source);

/* As shmbus_receive() with no timeout. */
int channel_take(struct source *source, struct shmbus_message *message);

#endif
