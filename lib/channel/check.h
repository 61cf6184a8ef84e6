/* The invariants of channel/ring.h, verified without writing to the segment. */
#ifndef CHANNEL_CHECK_H
#define CHANNEL_CHECK_H

#include "client/checker.h"
#include "client/client.h"

void channel_check(struct client *self, struct checker *checker);

struct name_place;
int channel_check_ring(struct client *self, const struct name_place *place, const char *name);

#endif
