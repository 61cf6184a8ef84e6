/* One transaction that several writes share, each with a savepoint and an outcome of its own. */
#ifndef SQLITE_BATCH_H
#define SQLITE_BATCH_H

#include "sqlite/leader.h"

struct write {
	struct cds_list_head link;
	struct task task;
	int status;
	char *error;
};

struct batch {
	struct leader *leader;
	/* Those that have been run, or have failed. */
	struct cds_list_head writes;
	size_t count;
	size_t logged;
};

/*
 * Run a write. False if that has undone the whole transaction, as ON CONFLICT ROLLBACK does: it has
 * then been answered, and those before it are in `again`, to be run anew.
 */
bool batch_add(struct batch *batch, struct write *write, struct cds_list_head *again);

/* Commit, and tell of the changes. If that fails, so does every write. */
void batch_commit(struct batch *batch);

/* Then answer and free them. */
void batch_answer(struct batch *batch);

#endif
