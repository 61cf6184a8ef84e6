/*
 * Deciding which bridge of a bus relays what. Bridges with the same channels queue for one lock, so
 * that one of them does it all. Its holder then queues for a lock on each channel, and relays those
 * that it gets, so sets that overlap neither share a channel nor leave one out.
 */
#ifndef BRIDGE_ELECTION_H
#define BRIDGE_ELECTION_H

#include "link.h"

struct election;

struct election *election_new(struct shmbus *bus, const struct bridge_options *options);

/* Give the link each channel that is won, until a stop is requested. Returns an exit status. */
int election_run(struct election *election, struct link *link);

/* Close the link first. */
void election_free(struct election *election);

#endif
