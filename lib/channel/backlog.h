/*
 * A handle that waits to post first moves its own unread messages into private memory. Otherwise
 * it could wait for itself, and two peers that both post a burst would wait for each other.
 */
#ifndef CHANNEL_BACKLOG_H
#define CHANNEL_BACKLOG_H

#include "channel/channel.h"

#define BACKLOG_MAX (256 * MIB)

/* Set posts aside until the cursor reaches `position`. -ENOBUFS at BACKLOG_MAX. */
int backlog_fill(struct shmbus_channel *channel, uint64_t position);

/* Free the post last taken, and take the next. False if there is none. */
bool backlog_take(struct backlog *backlog, struct post *post);

void backlog_free(struct backlog *backlog);

#endif
