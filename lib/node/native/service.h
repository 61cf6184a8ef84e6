#ifndef SHMBUS_NODE_SERVICE_H
#define SHMBUS_NODE_SERVICE_H

#include "handles.h"

/* A request is a handle until it is answered. */
extern const struct handle_kind request_kind;

#endif
