/* Printing the results of SQL. */
#ifndef BUSCTL_ROWS_H
#define BUSCTL_ROWS_H

#include <shmbus/sqlite.h>

/* As sqlite3 does by default, with | between columns; or as a JSON object for each row. */
void rows_print(const struct shmbus_result *result, bool as_json, bool with_heading);

#endif
