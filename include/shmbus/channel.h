/*
 * Broadcast channels. A post reaches every other handle that is open on the same name, once, in
 * one order that all of them see. <shmbus.h> has the rules that all calls share.
 */
#ifndef SHMBUS_CHANNEL_H
#define SHMBUS_CHANNEL_H

#include <shmbus/bus.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHMBUS_MESSAGE_MAX ((size_t)16 * 1024 * 1024)

struct shmbus_channel;

/* Never receives. Without this, a handle that does not read ends up holding every sender back. */
#define SHMBUS_POST_ONLY 0x1u
/* Never holds a sender back: a handle that falls too far behind gets -EOVERFLOW. */
#define SHMBUS_LOSSY 0x2u
/* Never waits to post: any listener that is too far behind gets -EOVERFLOW. */
#define SHMBUS_OVERRUN 0x4u

struct shmbus_channel_options {
	size_t size;
	uint32_t flags;
	uint32_t reserved;
	/* How long a wait spins before it sleeps. The default adapts, up to 50 us. 1 sleeps at
	 * once; SHMBUS_FOREVER never sleeps. */
	int64_t spin_ns;
	/* With SHMBUS_LOSSY: start at this earlier post. Those that are gone come as a gap. */
	uint64_t from_sequence;
};

/* What a payload is, for languages that have more than one kind. Any reader gets the bytes. */
enum shmbus_format {
	/* Text if it is UTF-8, and otherwise bytes. */
	SHMBUS_PLAIN,
	/* Bytes, even if they are UTF-8. */
	SHMBUS_BINARY,
	/* A JavaScript value, as the Node.js package writes it. */
	SHMBUS_CLONE
};

struct shmbus_message {
	/* Read-only and aligned to 8 bytes. Valid until the handle's next receive or its close. */
	const void *data;
	size_t size;
	/* Rises by one with each post to the channel, from no particular start. */
	uint64_t sequence;
	/* The shmbus_client_id() of the poster. For a gap it is 0, unless the gap was posted. */
	uint64_t sender;
	/* With -EOVERFLOW, how many posts of other handles were missed; otherwise 0. */
	uint64_t lost;
	/* The place in its batch, whose messages share one sequence; 0 for a single post. */
	uint32_t index;
	/* An enum shmbus_format. */
	uint32_t format;
};

struct shmbus_position {
	/* Of the channel's first post, and of its next. */
	uint64_t first_sequence;
	uint64_t next_sequence;
	/* Of this handle's last post, if its last attempt to post returned 0. */
	uint64_t posted_sequence;
};

struct shmbus_payload {
	const void *data;
	size_t size;
};

/* The handle gets every post made after this returns, and none made before it was called. */
int shmbus_channel_open(struct shmbus *bus, const char *name,
			const struct shmbus_channel_options *options,
			struct shmbus_channel **channel);

/* What the handle posted still arrives; what it has not read is dropped. NULL is ignored. */
void shmbus_channel_close(struct shmbus_channel *channel);

/*
 * Post one message. While the channel is full, wait for its slowest listener, and meanwhile set
 * this handle's own unread messages aside. After an error, nobody gets the message.
 *   -EAGAIN     the channel is full and the timeout is 0; the error text names the listener
 *   -ETIMEDOUT  it stayed full
 *   -ENOBUFS    this handle is itself the slowest listener, and has set 256 MiB aside
 *   -EMSGSIZE   more than SHMBUS_MESSAGE_MAX bytes
 *   -EBUSY      the handle has a reservation
 */
int shmbus_post(struct shmbus_channel *channel, const void *data, size_t size, int64_t timeout_ns);

/* The same with a format. shmbus_post() gives SHMBUS_PLAIN. */
int shmbus_post_as(struct shmbus_channel *channel, enum shmbus_format format, const void *data,
		   size_t size, int64_t timeout_ns);

/*
 * For a relay that has lost messages: give every listener -EOVERFLOW at this point, with `lost`,
 * which is at least 1. The gap takes one sequence. Errors as for shmbus_post().
 */
int shmbus_post_gap(struct shmbus_channel *channel, uint64_t lost, int64_t timeout_ns);

/*
 * Post several messages as one: all arrive, with nothing between them, or none does. Each takes
 * its size rounded up to 8, plus 8, out of SHMBUS_MESSAGE_MAX. Errors as for shmbus_post().
 */
int shmbus_post_batch(struct shmbus_channel *channel, const struct shmbus_payload *messages,
		      size_t count, int64_t timeout_ns);

/*
 * Get room to write a message in place, aligned to 16 bytes. It delays nobody, and takes its place
 * in the order when committed. One per handle. Errors as for shmbus_post().
 */
int shmbus_reserve(struct shmbus_channel *channel, size_t size, int64_t timeout_ns, void **data);

/* Post the first `size` bytes of the reservation. After an error the reservation still stands. */
int shmbus_commit(struct shmbus_channel *channel, size_t size, int64_t timeout_ns);

/* Drop the reservation, if there is one. */
void shmbus_abandon(struct shmbus_channel *channel);

/*
 * Take the next message.
 *   -EAGAIN     nothing is there and the timeout is 0
 *   -ETIMEDOUT  nothing arrived in time
 *   -EOVERFLOW  message->lost posts were missed, from message->sequence on; call again to go on
 *   -EBADF      the handle is SHMBUS_POST_ONLY
 *   -ENOMEM     no memory to copy the message to; it is still the next
 */
int shmbus_receive(struct shmbus_channel *channel, struct shmbus_message *message,
		   int64_t timeout_ns);

/* Where the channel stands now. */
int shmbus_channel_position(struct shmbus_channel *channel, struct shmbus_position *position);

/* End the handle's current wait, or else its next one. Safe from any thread or signal handler. */
void shmbus_channel_cancel(struct shmbus_channel *channel);

#ifdef __cplusplus
}
#endif

#endif
