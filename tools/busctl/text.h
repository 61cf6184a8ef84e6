/* Names and payloads are any bytes. These keep them text, on a terminal and in JSON. */
#ifndef BUSCTL_TEXT_H
#define BUSCTL_TEXT_H

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

/* Control characters and invalid UTF-8 become \n, \t, \r or \xNN. For g_free(). */
char *text_escape(const char *bytes, size_t size);

/* Set `key`, or `key`_base64 if the bytes are not UTF-8. */
void text_set(json_t *object, const char *key, const char *bytes, size_t size);

/* The reverse. NULL if neither is there as a valid string. */
GBytes *text_get(const json_t *object, const char *key);

/* The same, escaped, for g_free(). */
char *text_shown(const json_t *object, const char *key);

/* These two go by `key`, or else `key`_base64. Either object may be NULL. */
void text_copy(json_t *to, const json_t *from, const char *key);
bool text_equal(const json_t *one, const json_t *other, const char *key);

/* Such as: client 4097 ("indexer", pid 52, stopped). For g_free(). */
char *text_client(const json_t *row);

/* NULL, 0 or false for what is missing. */
static inline const char *text_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static inline json_int_t text_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static inline bool text_flag(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

/* As a decimal string, which JavaScript does not round. */
json_t *text_id(uint64_t id);

#endif
