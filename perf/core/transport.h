/* A way to broadcast between processes, so that each case runs the same code on every peer. */
#ifndef PERF_TRANSPORT_H
#define PERF_TRANSPORT_H

#include <shmbus.h>
#include <sys/types.h>

struct transport {
	const char *name;
	/* A topic may have several senders, numbered from 0, and several receivers. */
	void *(*open_sender)(const char *topic, unsigned number);
	void *(*open_receiver)(const char *topic, unsigned senders);
	/* After every end has been opened: wait until nothing sent can be missed. May be NULL. */
	void (*await_receivers)(void *sender, unsigned receivers);
	void (*send)(void *sender, const struct shmbus_payload *messages, size_t count);
	/* The payload is valid until the next receive. */
	struct shmbus_payload (*receive)(void *receiver);
	void (*close)(void *end);
	/* Start a server for one measurement, and return its pid. May be NULL. */
	pid_t (*start_server)(void);
};

extern const struct transport shmbus_transport;
/* Its receivers sleep at once instead of spinning first. */
extern const struct transport shmbus_sleeping_transport;
/* Its receivers wait in shmbus_next_event(), and in epoll. */
extern const struct transport shmbus_event_transport;
extern const struct transport shmbus_epoll_transport;
/* These are for one sender and one receiver. */
extern const struct transport pipe_transport;
extern const struct transport socket_transport;
extern const struct transport memcpy_transport;
extern const struct transport futex_transport;

#endif
