/* What `listen` and `monitor` share: printing events until told to stop. */
#ifndef BUSCTL_STREAM_H
#define BUSCTL_STREAM_H

#include <shmbus.h>

/* From now on a signal ends the stream, not the program. It says "listening" on stderr. */
void stream_begin(struct shmbus *bus);

/* Flushes stdout before it waits. -ECANCELED after a signal, or once stdout has failed. */
int stream_next(struct shmbus_event *event, int64_t timeout);

/* The exit status for stream_next()'s last result. The bus may be closed after this. */
int stream_end(int rc);

#endif
