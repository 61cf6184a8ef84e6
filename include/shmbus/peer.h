/* The other clients of a bus, and private messages. <shmbus.h> has the rules that all calls share.
 */
#ifndef SHMBUS_PEER_H
#define SHMBUS_PEER_H

#include <shmbus/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It is known to be stopped by a signal or a debugger. */
#define SHMBUS_PEER_STOPPED 0x1u
/* It is in the caller's PID namespace, so its pid means the same here. */
#define SHMBUS_PEER_LOCAL 0x2u
/* It has called shmbus_extend_to_children(). */
#define SHMBUS_PEER_EXTENDED 0x4u

/* Later releases may add fields at the end. */
struct shmbus_peer {
	uint64_t client;
	/* When it opened the bus, in nanoseconds since 1970. */
	int64_t since_ns;
	/* The direct messages that it has not read. */
	uint64_t unread;
	int32_t pid;
	uint32_t flags;
	char label[SHMBUS_LABEL_MAX + 1];
};

/* Visit each living client, the caller included. It waits for nobody, and works under
 * SHMBUS_INSPECT. */
int shmbus_peers(struct shmbus *bus, void (*visit)(void *context, const struct shmbus_peer *peer),
		 void *context);

/*
 * Send one message that only `client` gets, as a SHMBUS_EVENT_DIRECT. It is kept until that client
 * reads it or ends, and arrives after every one whose send had returned. While the recipient's
 * inbox is full, the caller's own is set aside, so two that flood each other do not deadlock.
 * Errors as for shmbus_post(), and:
 *   -ESRCH  the client has left or died, or never existed
 */
int shmbus_send(struct shmbus *bus, uint64_t client, const void *data, size_t size,
		int64_t timeout_ns);

/*
 * The same for many messages, and faster: a post-only channel handle whose posts, batches and
 * reservations all go to `client`. This call, and each post, can fail with -ESRCH.
 */
int shmbus_peer_open(struct shmbus *bus, uint64_t client, struct shmbus_channel **channel);

#ifdef __cplusplus
}
#endif

#endif
