/*
 * What users' SQL may do, decided as SQLite compiles it. It must not end the leader's transaction,
 * touch the log, or leave state on a connection, which the next leader would not have.
 */
#ifndef SQLITE_GUARD_H
#define SQLITE_GUARD_H

#include "sqlite/tables.h"

/* What was seen of one statement. */
struct effects {
	/* With its triggers and foreign keys. A change to the schema counts as all. */
	struct tables written;
	/* 1 for BEGIN and -1 for COMMIT, which are compiled to nothing. */
	int nesting;
	bool is_pragma;
	/* It calls a function whose result can change by itself. */
	bool is_volatile;
	/* Why it is refused. */
	const char *refusal;
};

struct guard {
	/* NULL while the library's own SQL runs. */
	struct effects *effects;
	bool has_foreign_keys;
};

/* For sqlite3_set_authorizer(). */
int guard_authorize(void *guard, int action, const char *first, const char *second,
		    const char *schema, const char *trigger);

#endif
