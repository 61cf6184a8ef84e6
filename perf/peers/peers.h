/* The peers that are packages of their own. */
#ifndef PERF_PEERS_H
#define PERF_PEERS_H

#include "locks.h"
#include "transport.h"

extern const struct transport zeromq_transport, iceoryx_transport, redis_transport;
extern const struct locker redis_locker;

#endif
