/* Which tables a query's result follows from. */
#ifndef SQLITE_READS_H
#define SQLITE_READS_H

#include "sqlite/connection.h"

/* For a statement that has just run. They are all if its result can change with no commit. */
void reads_add(struct connection *connection, struct prepared *prepared, struct tables *tables);

#endif
