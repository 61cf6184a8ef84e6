/* The lines that `listen --json` prints and `post --json` replays. People keep these. */
#ifndef BUSCTL_RECORDING_H
#define BUSCTL_RECORDING_H

#include "text.h"

#include <shmbus.h>

/* A byte can take six in JSON. */
#define RECORD_MAX ((size_t)100 * 1024 * 1024)
#define RECORD_MAX_TEXT "100 MiB"

/* `channel` is NULL for a direct message. */
json_t *recording_encode(const char *channel, const struct shmbus_message *message);

/* An exit status. *payload is NULL for a line with no message: a blank one, or a gap. */
int recording_decode(struct shmbus_payload line, size_t number, GBytes **payload,
		     enum shmbus_format *format);

#endif
