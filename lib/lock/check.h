/* Seeing a lock's requests at one instant, without writing to the segment. */
#ifndef LOCK_CHECK_H
#define LOCK_CHECK_H

#include "client/checker.h"
#include "client/client.h"

void lock_check(struct client *self, struct checker *checker);

#endif
