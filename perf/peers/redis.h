/* A Redis of the run's own, on a Unix socket, with no persistence. */
#ifndef PERF_REDIS_H
#define PERF_REDIS_H

#include <hiredis/hiredis.h>
#include <sys/types.h>

#define REDIS_SOCKET "redis"

/* Returns once it answers. */
pid_t redis_start(void);
redisContext *redis_connect(void);

#endif
