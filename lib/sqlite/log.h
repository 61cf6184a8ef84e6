/*
 * The operation log: a table in the user's own file, so that an operation's key and reply commit
 * with its effect. All of these run inside the writer's transaction.
 */
#ifndef SQLITE_LOG_H
#define SQLITE_LOG_H

#include "sqlite/task.h"

struct retention {
	int64_t ns;
	uint32_t count;
};

/* Make it, or check its version. */
int log_prepare(struct connection *connection);

/* Make the stored reply the task's. -ENOENT if there is none, -EEXIST if it is another request's.
 */
int log_find(struct connection *connection, struct task *task);

int log_add(struct connection *connection, const struct task *task);

/* Forget up to `limit` operations. */
int log_prune(struct connection *connection, struct retention retention, int64_t limit);

#endif
