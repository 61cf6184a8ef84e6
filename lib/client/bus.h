/* An open bus: one client, and the handles opened through it. */
#ifndef CLIENT_BUS_H
#define CLIENT_BUS_H

#include "client/client.h"
#include "segment/tenancy.h"

enum bus_status { BUS_OPEN, BUS_CLOSED, BUS_FORKED };

struct shmbus;

/*
 * What a higher layer keeps for a whole bus, at the start of an allocation. It is made on first use
 * and closed after the bus, but freed only with it: a call that races the close may have found it.
 */
struct bus_part {
	void (*close)(struct bus_part *part);
};

enum bus_part_name { PART_LOOP, PART_INBOX, PART_ROSTER, PART_COUNT };

#define POKE_WIDTH 14
#define POKE_WORDS ((1u << POKE_WIDTH) / 64)

struct shmbus {
	word32 status;
	struct client client;
	struct tenancy tenancy;
	/* The copies of the fence and the folder that children inherit; 0 if there are none. */
	int inherited[2];
	/* One until shmbus_close(), and one for each handle. */
	word references;
	/* Guards `handles` and `inherited`, and keeps a close from overlapping an open. */
	pthread_mutex_t mutex;
	/* Those that still use the segment. It is unmapped once the bus is closed and none does. */
	struct cds_list_head handles;
	struct cds_list_head link;
	/* Pointers to a struct bus_part, set under the mutex. */
	word parts[PART_COUNT];
	/* What the cancel calls touch for the loop, since they may come before it or after it.
	 * part:A (the CAS that sets a part) pairs with part:B (setting events_cancelled, then
	 * loading the part): the new loop sees the cancel, or the cancel sees the loop. */
	word32 nudges;
	word32 events_cancelled;
	word pokes[POKE_WORDS];
};

/* Let go of whatever it still has of the slot, the segment and its descriptors. */
void bus_detach(struct shmbus *bus);

void bus_unreference(struct shmbus *bus);

/* The error for a bus that is not BUS_OPEN. */
[[gnu::cold]] int bus_refusal(struct shmbus *bus);

/* Lock the mutex of an open bus, for a call that needs a client. */
int bus_lock_as_client(struct shmbus *bus);
int bus_lock(struct shmbus *bus);

static inline struct bus_part *bus_part(const struct shmbus *bus, enum bus_part_name name)
{
	return (struct bus_part *)load(&bus->parts[name]);
}

/* Called with the bus locked. */
typedef int bus_make_fn(struct shmbus *bus, struct bus_part **part);
int bus_make_part(struct shmbus *bus, enum bus_part_name name, bus_make_fn *make,
		  struct bus_part **part);

static inline int bus_find_part(struct shmbus *bus, enum bus_part_name name, bus_make_fn *make,
				struct bus_part **part)
{
	if (likely(bus && load32(&bus->status) == BUS_OPEN)) {
		*part = bus_part(bus, name);
		if (likely(*part))
			return 0;
	}
	return bus_make_part(bus, name, make, part);
}

#endif
