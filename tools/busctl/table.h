/* Laying JSON rows out as a table. */
#ifndef BUSCTL_TABLE_H
#define BUSCTL_TABLE_H

#include "text.h"

/* Append a heading and a line for each row, unless there are none. `columns` are keys, then NULL.
 */
void table_render(GPtrArray *lines, const json_t *rows, const char *const *columns);

#endif
