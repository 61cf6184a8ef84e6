/*
 * Making another process's descriptor readable: a datagram to an abstract Unix socket, which leaves
 * no file behind and carries no data. Such a socket cannot be reached from another network
 * namespace.
 */
#ifndef OS_KNOCK_H
#define OS_KNOCK_H

#include "os/descriptor.h"

/* Open a socket to poll, at a random address. */
int knock_listen(struct descriptor *socket, uint64_t *address);

/* From any socket. False if the knock may not have been heard. */
bool knock(const struct descriptor *from, uint64_t address);

void knock_drain(const struct descriptor *socket);

#endif
