#include "sqlite/leader.h"

#include "sqlite/writer.h"

#include <stdio.h>
#include <stdlib.h>

#define RETENTION_NS_DEFAULT (INT64_C(1000000000) * 3600 * 24)
#define RETENTION_COUNT_DEFAULT 10000

int leader_check_file(struct leader *leader, struct connection *connection)
{
	int has_moved = 0;

	sqlite3_file_control(connection->sqlite, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
	if (!has_moved)
		return 0;
	shmbus_server_resign(leader->server);
	return fail(-EAGAIN, "%s was removed or replaced while in use", leader->identity->path);
}

static int keep_mode(void *mode, int count, char **values, char **)
{
	*(bool *)mode = count && values[0] && strcmp(values[0], "wal") == 0;
	return 0;
}

/* Getting the write lock shows that no robbed leader is inside a transaction any more. */
static int prepare_file(struct connection *connection)
{
	bool is_wal = false;
	int rc;

	if (sqlite3_exec(connection->sqlite, "PRAGMA journal_mode = WAL", keep_mode, &is_wal,
			 NULL) != SQLITE_OK)
		return connection_failure(connection);
	if (!is_wal)
		return fail(-EIO, "it cannot be put in WAL mode");
	rc = connection_run(connection, "BEGIN IMMEDIATE");
	if (rc == 0)
		rc = log_prepare(connection);
	return rc ? rc : connection_run(connection, "COMMIT");
}

static int open_file(struct leader *leader)
{
	static const struct tables anything = { .all = true };
	struct identity now;
	int rc = identity_find(leader->identity->path, &now);

	if (rc == 0 && strcmp(now.name, leader->identity->name) != 0)
		rc = fail(-ESTALE, "its folder has been replaced");
	if (rc == 0)
		rc = connection_open(now.path, true, leader->setup, &leader->connection);
	if (rc == 0)
		rc = prepare_file(leader->connection);
	if (rc == 0)
		rc = changes_open(&leader->changes, leader->bus, now.name);
	/* The last leader may have died before it told of a commit, or there may have been none. */
	if (rc == 0)
		rc = changes_begin(&leader->changes, &anything);
	if (rc == 0)
		rc = changes_end(&leader->changes, &anything);
	return rc ? rc : writer_start(leader);
}

static void close_file(struct leader *leader)
{
	for (struct connection *reader; (reader = leader->idle_readers);) {
		leader->idle_readers = reader->next;
		connection_close(reader);
	}
	connection_close(leader->connection);
	leader->connection = NULL;
	changes_close(&leader->changes);
}

static int begin_term(void *context, const struct shmbus_grant *grant)
{
	struct leader *leader = context;
	int rc;

	leader->token = grant->token;
	rc = open_file(leader);
	pthread_mutex_lock(&leader->mutex);
	leader->failures = rc && rc != -EAGAIN ? leader->failures + 1 : 0;
	snprintf(leader->failure, sizeof(leader->failure), "%s", shmbus_last_error());
	pthread_mutex_unlock(&leader->mutex);
	if (rc)
		close_file(leader);
	return rc ? -EIO : 0;
}

static void end_term(void *leader)
{
	writer_stop(leader);
	close_file(leader);
}

static int read_snapshot(struct leader *leader, struct connection *reader, struct task *task)
{
	int rc = leader_check_file(leader, reader);

	if (rc == 0)
		rc = connection_run(reader, "BEGIN");
	if (rc == 0)
		rc = task_run(task, reader);
	if (rc == 0)
		rc = connection_run(reader, "COMMIT");
	connection_roll_back(reader);
	return rc;
}

static int query(struct leader *leader, struct task *task)
{
	struct connection *reader;
	int rc;

	pthread_mutex_lock(&leader->mutex);
	reader = leader->idle_readers;
	if (reader)
		leader->idle_readers = reader->next;
	pthread_mutex_unlock(&leader->mutex);
	rc = reader ? 0 : connection_open(leader->identity->path, false, leader->setup, &reader);
	if (rc)
		return rc;
	rc = read_snapshot(leader, reader, task);
	pthread_mutex_lock(&leader->mutex);
	reader->next = leader->idle_readers;
	leader->idle_readers = reader;
	pthread_mutex_unlock(&leader->mutex);
	return rc;
}

static void handle(void *leader, struct shmbus_request *request)
{
	struct task task = { .request = request };
	int rc = task_read(&task);

	if (rc == 0 && task.kind >= REQUEST_QUERY) {
		rc = query(leader, &task);
	} else if (rc == 0) {
		rc = request->key ? writer_submit(leader, &task)
				  : fail(-EPROTO, "a write needs an operation key");
		if (rc == 0)
			return;
	}
	task_answer(&task, rc, shmbus_last_error());
}

int leader_start(struct shmbus *bus, const struct identity *identity,
		 const struct shmbus_db_options *options, struct leader **started)
{
	struct leader *leader = malloc(sizeof(*leader));
	struct shmbus_service service = { .size = sizeof(service),
					  .open = begin_term,
					  .handle = handle,
					  .close = end_term,
					  .context = leader };

	*started = leader;
	if (!leader)
		return fail_no_memory();
	*leader = (struct leader){
		.bus = bus,
		.identity = identity,
		.setup = options->setup ? strdup(options->setup) : NULL,
		.retention = { options->retention_ns ? options->retention_ns : RETENTION_NS_DEFAULT,
			       options->retention_count ? options->retention_count
							: RETENTION_COUNT_DEFAULT },
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.has_writes = PTHREAD_COND_INITIALIZER,
		.writes = CDS_LIST_HEAD_INIT(leader->writes),
	};
	if (options->setup && !leader->setup)
		return fail_no_memory();
	return shmbus_serve(bus, identity->name, &service, &leader->server);
}

void leader_stop(struct leader *leader)
{
	if (!leader)
		return;
	shmbus_server_close(leader->server);
	free(leader->setup);
	free(leader);
}

int leader_failure(struct leader *leader)
{
	int rc = 0;

	pthread_mutex_lock(&leader->mutex);
	if (leader->failures >= 2)
		rc = fail(-EIO, "cannot open %s: %s", leader->identity->path, leader->failure);
	pthread_mutex_unlock(&leader->mutex);
	return rc;
}
