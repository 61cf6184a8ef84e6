/* A channel handle with a queue in front, for the posts that find the channel full. */
#ifndef SHMBUS_NODE_OUTBOX_H
#define SHMBUS_NODE_OUTBOX_H

#include "values.h"

#include <sys/queue.h>

struct outbox {
	struct shmbus *bus;
	struct shmbus_channel *channel;
	struct name name;
	STAILQ_HEAD(, parcel) parcels;
	size_t bytes;
	unsigned posts_since_try;
};

/* These return 0 if the outbox is empty afterwards, 1 if it is not, or -errno. Neither waits. */
int outbox_post(struct outbox *outbox, enum shmbus_format format, struct shmbus_payload payload);
int outbox_flush(struct outbox *outbox);

/* For the context's end: wait while listeners read, and give one that does not a gap. */
void outbox_drain(struct outbox *outbox);

#endif
