/* Writing to stdout. */
#ifndef BUSCTL_OUTPUT_H
#define BUSCTL_OUTPUT_H

#include "text.h"

void output_begin(void);

/* 0, or an exit status if anything written so far was lost. That is reported once. */
int output_flush(void);

/* As it is, except on a terminal, where it is escaped. */
void output_payload(const char *bytes, size_t size);

/* The same for all that a command prints. On a terminal it ends in a newline. */
void output_document(const char *bytes, size_t size);

/* One line. It takes the reference. Reals are rounded to 13 digits, except by the second. */
void output_json(json_t *object);
void output_json_exactly(json_t *object);

/*
 * An array of objects, which it takes: as JSON lines, or as a table of the keys in `columns`, a
 * list that ends in NULL. The table has no heading if it has no rows.
 */
void output_rows(json_t *rows, const char *const *columns, bool as_json);

#endif
