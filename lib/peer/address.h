/*
 * A client's inbox is a channel with no name, whose one listener is that client. Whoever needs it
 * first makes it, sender or recipient, so any client can be sent to as soon as it has an id.
 *
 * The maker takes a nameless entry, points its own seat at the tail, gives that seat to the
 * recipient, and records it in the recipient's slot by CAS. If it halts between the last two steps,
 * one entry stays unused until the recipient ends.
 */
#ifndef PEER_ADDRESS_H
#define PEER_ADDRESS_H

#include "channel/ring.h"

/* The inbox's entry and its listener's seat. -ENOENT if it has none yet, -ESRCH if it has ended. */
int address_find(struct client *self, uint64_t client, struct name_place *inbox);

/* The same, making it if need be. */
int address_provide(struct client *self, uint64_t client, struct name_place *inbox);

/* Take a seat of one's own at a client's inbox. */
int address_join(struct client *self, uint64_t client, struct name_place *place);

/* The posts that wait there; 0 if that cannot be told. */
uint64_t address_unread(struct client *self, uint64_t client);

struct checker;
void address_check(struct client *self, struct checker *checker);

#endif
