/* An open bus: one client, and the handles opened through it. */
#ifndef CLIENT_BUS_H
#define CLIENT_BUS_H

#include "client/client.h"

enum bus_status { BUS_OPEN, BUS_CLOSED, BUS_FORKED };

struct shmbus {
	word32 status;
	struct client client;
	/* Holds the lock of segment/tenancy.h. */
	struct descriptor folder;
	/* The copies of the fence and the folder that children inherit; 0 if there are none. */
	int inherited[2];
	/* One until shmbus_close(), and one for each handle. */
	word references;
	/* Guards `handles` and `inherited`, and keeps a close from overlapping an open. */
	pthread_mutex_t mutex;
	/* Those that still use the segment. It is unmapped once the bus is closed and none does. */
	struct cds_list_head handles;
	struct cds_list_head link;
};

/* Let go of whatever it still has of the slot, the segment and its descriptors. */
void bus_detach(struct shmbus *bus);

void bus_unreference(struct shmbus *bus);

/* The error for a bus that is not BUS_OPEN. */
int bus_refusal(struct shmbus *bus) __attribute__((cold));

/* Lock the mutex of an open bus, for a call that needs a client. */
int bus_lock_as_client(struct shmbus *bus);
int bus_lock(struct shmbus *bus);

#endif
