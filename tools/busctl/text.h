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

/* As a decimal string, which JavaScript does not round. */
json_t *text_id(uint64_t id);

#endif
