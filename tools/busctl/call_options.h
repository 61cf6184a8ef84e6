/* The options of the commands that make calls. */
#ifndef BUSCTL_CALL_OPTIONS_H
#define BUSCTL_CALL_OPTIONS_H

#include "cli.h"

/* With the bus's own. The parent sets child_inputs[0] to a struct shmbus_call_options. */
extern const struct argp_child call_options[];

#endif
