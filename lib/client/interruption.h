/* The check that a thread may want run during those waits that cannot be cut into shorter ones. */
#ifndef CLIENT_INTERRUPTION_H
#define CLIENT_INTERRUPTION_H

#include <stdint.h>

/* Call it between sleeps, with no mutex held. -ECANCELED if the wait is to end. */
int interruption_check(void);

/* How long one of those sleeps may last. */
int64_t interruption_span(void);

#endif
