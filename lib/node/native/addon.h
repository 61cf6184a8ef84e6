/*
 * The C library as plain functions for src/, which has checked their arguments. src/native.d.ts
 * gives their types. Each JavaScript context, such as a worker, is one client.
 */
#ifndef SHMBUS_NODE_ADDON_H
#define SHMBUS_NODE_ADDON_H

#include <errno.h>
#include <node_api.h>
#include <shmbus.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define ARGUMENTS_MAX 10

struct client {
	napi_env env;
	struct shmbus *bus;
	uv_poll_t poll;
	napi_ref on_readable;
	napi_async_context async_context;
	napi_async_cleanup_hook_handle cleanup;
	struct slot *slots;
	uint32_t slot_count;
	/* A handle's number, or 0. */
	uint32_t first_free;
};

/* One call from JavaScript. */
struct invocation {
	napi_env env;
	/* NULL until the bus is opened. */
	struct client *client;
	napi_value arguments[ARGUMENTS_MAX];
	/* Where its one string payload is encoded. */
	char *long_text;
	char short_text[2048];
};

/* A NULL result is `undefined`, or goes with an exception. */
struct binding {
	const char *name;
	napi_value (*function)(struct invocation *call);
};

/* Each ends with an empty entry. */
extern const struct binding client_bindings[], event_bindings[], channel_bindings[],
	lock_bindings[], store_bindings[], service_bindings[];

#endif
