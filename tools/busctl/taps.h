/* Lossy listeners on every channel of a bus, those that appear later too. */
#ifndef BUSCTL_TAPS_H
#define BUSCTL_TAPS_H

#include <glib.h>
#include <shmbus.h>

/* The context of its channel's events. */
struct tap {
	char *name;
	/* NULL while nobody else has the channel open and all of it has been read. */
	struct shmbus_channel *channel;
	uint64_t first_sequence;
	/* Where to start if it is opened again. The reader keeps this up to date. */
	uint64_t next_sequence;
	enum { TAP_GONE, TAP_UNWANTED, TAP_WANTED } found;
};

struct taps {
	struct shmbus *bus;
	GHashTable *by_name;
	bool begun;
};

/* The first call starts from now. Later ones start a new channel from its first post. */
int taps_refresh(struct taps *taps);

void taps_free(struct taps *taps);

#endif
