#ifndef SERVICE_SERVER_H
#define SERVICE_SERVER_H

#include "service/term.h"

/* What a larger handle that starts with a server's wants to hear of. */
struct server_hooks {
	size_t size;
	/* Before its thread starts. It may change the service. */
	int (*prepare)(struct shmbus_server *server, void *argument);
	/* From its close, before the wait for that thread. */
	void (*abandon)(struct shmbus_server *server);
	/* The last thing that the thread does. */
	void (*finish)(struct shmbus_server *server);
	void (*detach)(struct shmbus_server *server);
};

struct shmbus_server {
	struct shmbus_lock lock;
	struct membership member;
	struct shmbus_service service;
	/* NULL for one with callbacks. */
	const struct server_hooks *hooks;
	pthread_t thread;
	bool has_thread;
	word32 closing;
};

int server_open(struct shmbus *bus, const char *name, const struct shmbus_service *service,
		const struct server_hooks *hooks, void *argument, struct shmbus_server **opened);

#endif
