/*
 * Requests and replies are lists of values. The log stores replies and the digests of requests, so
 * this is part of the format that FORMAT_VERSION names.
 *
 *   value    its type in one byte; then a number in 8 bytes, or else a size in 4, that many bytes
 *            and a NUL. All are little-endian
 *   request  version, kind, and for each statement: its SQL, a count, and that many parameters
 *   reply    version, repeated, a count, and that many results. One that is to be cached goes
 *            on with whether it may be, and the tables that it read
 *   result   columns, rows, changes, row id, the columns' names, and the rows' values
 */
#ifndef SQLITE_CODEC_H
#define SQLITE_CODEC_H

#include "os/error.h"

#include <shmbus/sqlite.h>
#include <string.h>

#define FORMAT_VERSION 1

enum request_kind {
	REQUEST_EXECUTE,
	REQUEST_EXECUTE_KEYED,
	REQUEST_LOOKUP,
	/* Those from here on only read. */
	REQUEST_QUERY,
	REQUEST_QUERY_TO_CACHE,
	REQUEST_KINDS
};
enum { FIELD_VERSION, FIELD_KIND, REQUEST_FIELDS };
enum { FIELD_REPEATED = 1, FIELD_RESULTS, REPLY_FIELDS };
enum { FIELD_COLUMNS, FIELD_ROWS, FIELD_CHANGES, FIELD_ROW_ID, RESULT_FIELDS };

/* Zeroed means empty. After the first error it takes no more. */
struct encoder {
	char *data;
	size_t size;
	size_t capacity;
	/* -ENOMEM, or -EMSGSIZE past SHMBUS_MESSAGE_MAX. */
	int error;
};

void encode(struct encoder *encoder, struct shmbus_value value);
void encode_bytes(struct encoder *encoder, const void *bytes, size_t size);

/* Change the `field`th of the integers that were encoded from `offset` on. */
void encoder_patch(struct encoder *encoder, size_t offset, unsigned field, int64_t integer);

/* 0, or its error with the text set. `what` is what it holds. */
int encoder_result(const struct encoder *encoder, const char *what);

static inline void encode_integer(struct encoder *encoder, int64_t integer)
{
	encode(encoder, (struct shmbus_value){ .type = SHMBUS_INTEGER, .integer = integer });
}

static inline void encode_text(struct encoder *encoder, const char *text)
{
	encode(encoder,
	       (struct shmbus_value){ .type = SHMBUS_TEXT, .size = strlen(text), .text = text });
}

/* Zeroed means empty. Its values point into what was decoded. */
struct values {
	struct shmbus_value *items;
	size_t count;
	size_t capacity;
};

/* -EPROTO unless it is a list of values that starts with this version. */
int decode(const void *data, size_t size, struct values *values);

/* Whether the value at `index` is an integer from 0 to `max`, which then goes into *number. */
bool values_number(const struct values *values, size_t index, size_t max, size_t *number);

#endif
