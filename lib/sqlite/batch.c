#include "sqlite/batch.h"

#include <stdlib.h>

/* The log is pruned faster than it grows. */
#define PRUNED_PER_ADDED 2

static void set_outcome(struct write *write, int status)
{
	free(write->error);
	write->status = status;
	write->error = status ? strdup(shmbus_last_error()) : NULL;
}

static void answer(struct write *write)
{
	task_answer(&write->task, write->status, write->error);
	free(write->error);
	free(write);
}

/* Left to the commit, it would fail every write of the batch. */
static int check_deferred_keys(struct connection *connection)
{
	int violations = 0, unused;

	sqlite3_db_status(connection->sqlite, SQLITE_DBSTATUS_DEFERRED_FKS, &violations, &unused,
			  0);
	return violations ? fail(SQLITE_CONSTRAINT_FOREIGNKEY, "FOREIGN KEY constraint failed") : 0;
}

static int run_and_log(struct batch *batch, struct task *task)
{
	struct connection *connection = batch->leader->connection;
	int rc = task_run(task, connection);

	if (rc == 0)
		rc = check_deferred_keys(connection);
	/* Repeating one that only read does no harm, and nobody else knows a key that was made. */
	if (rc || (!task->writes && task->kind == REQUEST_EXECUTE))
		return rc;
	batch->logged++;
	return log_add(connection, task);
}

static void run_once(struct batch *batch, struct write *write)
{
	struct connection *connection = batch->leader->connection;
	struct task *task = &write->task;
	int rc = log_find(connection, task);

	if (rc == -ENOENT && task->kind == REQUEST_LOOKUP)
		rc = fail(rc, "no operation with the key \"%s\" has happened", task->request->key);
	/* This is what makes a lookup's "no" final. */
	else if (rc == -ENOENT && !shmbus_time_left(task->request))
		rc = fail(-ETIMEDOUT, "the write timed out before the database came to it");
	else if (rc == -ENOENT && (rc = connection_run(connection, "SAVEPOINT _shmbus")) == 0) {
		set_outcome(write, run_and_log(batch, task));
		if ((write->status && connection_run(connection, "ROLLBACK TO _shmbus")) ||
		    connection_run(connection, "RELEASE _shmbus")) {
			if (!write->status)
				set_outcome(write, connection_failure(connection));
			connection_roll_back(connection);
		}
		return;
	}
	set_outcome(write, rc);
}

bool batch_add(struct batch *batch, struct write *write, struct cds_list_head *again)
{
	struct connection *connection = batch->leader->connection;
	int rc = batch->count ? 0 : connection_run(connection, "BEGIN IMMEDIATE");

	tables_clear(&write->task.changed);
	if (rc)
		set_outcome(write, rc);
	else
		run_once(batch, write);
	if (!sqlite3_get_autocommit(connection->sqlite)) {
		cds_list_add_tail(&write->link, &batch->writes);
		batch->count++;
		return true;
	}
	answer(write);
	cds_list_splice(&batch->writes, again);
	return false;
}

static int commit_and_tell(struct leader *leader, const struct tables *changed)
{
	int begun = changes_begin(&leader->changes, changed);
	int rc = begun < 0 ? begun : connection_run(leader->connection, "COMMIT");

	/* The end of a term, and the start of the next, say that anything may have changed. */
	if (begun < 0 || changes_end(&leader->changes, changed) < 0)
		shmbus_server_resign(leader->server);
	return rc;
}

static int commit(struct batch *batch, const struct tables *changed)
{
	struct leader *leader = batch->leader;
	int rc = batch->logged ? log_prune(leader->connection, leader->retention,
					   (int64_t)batch->logged * PRUNED_PER_ADDED)
			       : 0;

	if (rc == 0)
		rc = leader_check_file(leader, leader->connection);
	/* With SQLite's write lock held: so a successor, which must get that lock before it serves,
	 * comes after this commit if it comes after this check. */
	if (rc == 0 && shmbus_token_verify(leader->bus, leader->identity->name, leader->token) < 0)
		rc = -EAGAIN;
	return rc ? rc : commit_and_tell(leader, changed);
}

void batch_commit(struct batch *batch)
{
	struct tables changed = {};
	struct write *write;
	int rc;

	cds_list_for_each_entry(write, &batch->writes, link)
		if (!write->status)
			tables_merge(&changed, &write->task.changed);
	rc = commit(batch, &changed);
	tables_clear(&changed);
	connection_roll_back(batch->leader->connection);
	/* Even a refusal may have rested on a write that has now been undone. */
	cds_list_for_each_entry(write, &batch->writes, link)
		if (rc)
			set_outcome(write, rc);
}

void batch_answer(struct batch *batch)
{
	struct write *write, *next;

	cds_list_for_each_entry_safe(write, next, &batch->writes, link)
		answer(write);
}
