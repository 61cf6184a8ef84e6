/* A mailbox is a channel with no name, whose one listener is the handle that made it. */
#ifndef SERVICE_MAILBOX_H
#define SERVICE_MAILBOX_H

#include "channel/channel.h"

/* Then the operation key with its NUL, padding to a multiple of 8, and the body. */
struct request_header {
	uint64_t serial;
	/* On the machine's clock. */
	int64_t deadline;
	uint64_t ticket;
	uint64_t order;
	/* The caller's number, its seat in cache lines, and its mailbox. */
	uint64_t caller;
	uint32_t seat;
	uint32_t mailbox;
	uint32_t slot;
	uint32_t attempt;
	uint32_t key_size;
	uint32_t format;
};
ASSERT_SIZE(struct request_header, 64);

/* Then the body. */
struct reply_header {
	uint64_t serial;
	uint64_t token;
	uint32_t slot : 24;
	uint32_t format : 8;
	int32_t status;
};
ASSERT_SIZE(struct reply_header, 24);

int mailbox_make(struct shmbus *bus, struct shmbus_channel **mailbox);

/* A handle that posts to it. The caller must then confirm that its maker still has it. */
int mailbox_join(struct shmbus *bus, uint32_t number, struct shmbus_channel **mailbox);

/* Post the parts as one message, each from a multiple of 8 bytes. -EAGAIN if it is full. */
int mailbox_post(struct shmbus_channel *mailbox, const struct shmbus_payload *parts, size_t count);

#endif
