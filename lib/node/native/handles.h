/*
 * JavaScript knows the library's handles by number, from 1. The table is what lets a worker that
 * is terminated close them all.
 */
#ifndef SHMBUS_NODE_HANDLES_H
#define SHMBUS_NODE_HANDLES_H

#include "values.h"

struct handle_kind {
	void (*close)(void *handle);
	/* At the context's end, before the bus is closed. May be NULL. */
	void (*finish)(void *handle);
};

/* If `rc` is 0, the handle's new number. Otherwise close the handle, if any, and throw. */
napi_value handle_adopt(struct invocation *call, int rc, const struct handle_kind *kind,
			void *handle);

/* The handle that the first argument names; NULL, which the library refuses, if there is none. */
void *handle_find(struct invocation *call, const struct handle_kind *kind);

/* The same, and it is the caller's to close. */
void *handle_take(struct invocation *call, const struct handle_kind *kind);

/* Close whatever the first argument names. */
napi_value handle_close(struct invocation *call);

/* Close the bus and every handle. */
void handles_close_all(struct client *client);

#endif
