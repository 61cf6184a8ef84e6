/* JavaScript values to and from C. What makes a value gives NULL if the context is ending. */
#ifndef SHMBUS_NODE_VALUES_H
#define SHMBUS_NODE_VALUES_H

#include "addon.h"

/* Room to cut a long name at a character and leave it too long for the library. */
struct name {
	char text[SHMBUS_NAME_MAX + 8];
};

/* 0 for `undefined`. */
int64_t get_integer(struct invocation *call, unsigned index);
bool get_boolean(struct invocation *call, unsigned index);
/* What an event carries back: a number of src/client.js. */
void *get_context(struct invocation *call, unsigned index);
/* These take a string or a Uint8Array. The name is NULL for `undefined`. */
const char *get_name(struct invocation *call, unsigned index, struct name *name);
int get_payload(struct invocation *call, unsigned index, struct shmbus_payload *payload);

napi_value make_number(napi_env env, double number);
napi_value make_bigint(napi_env env, uint64_t number);
napi_value make_boolean(napi_env env, bool truth);
napi_value make_string(napi_env env, const char *text);
/* A string if it is plain ASCII, and otherwise an ArrayBuffer for src/ to decode. */
napi_value make_payload(napi_env env, const void *data, size_t size, unsigned format);
napi_value make_name(napi_env env, const char *name);
/* With the library's text, `code` and `errno`. */
napi_value make_error(napi_env env, int rc);
/* A NULL item becomes `undefined`. */
napi_value make_array(napi_env env, const napi_value *items, size_t count);
/* The fields of src/elections.js, or `undefined` if there is no leader. */
napi_value make_leader(napi_env env, const struct shmbus_leader *leader);

#define MAKE_TUPLE(env, ...)                                                                       \
	make_array(env, (napi_value[]){ __VA_ARGS__ },                                             \
		   sizeof((napi_value[]){ __VA_ARGS__ }) / sizeof(napi_value))

/* For the library's visitors. */
struct list {
	napi_env env;
	napi_value array;
	uint32_t length;
};

struct list list_start(napi_env env);
void list_add(struct list *list, napi_value item);

/* `result`, or else throw the library's failure. */
napi_value unless_failed(struct invocation *call, int rc, napi_value result);

int fail_memory(void);

#endif
