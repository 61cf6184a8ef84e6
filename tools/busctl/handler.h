/* Answering a request by running a command. */
#ifndef BUSCTL_HANDLER_H
#define BUSCTL_HANDLER_H

#include <shmbus.h>

/* `command` is its arguments. Safe on any number of threads. */
void handler_run(void *command, struct shmbus_request *request);

#endif
