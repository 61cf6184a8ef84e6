/* Opening and closing a database. */
#include "sqlite/db.h"

#include "os/arguments.h"
#include "os/clock.h"
#include "sqlite/leader.h"

#include <stdlib.h>

/* How long an open looks for a leader, or for the reason why there will be none. */
#define LEADER_PATIENCE SECOND
#define FAILURE_POLL (10 * MILLISECOND)

static int read_options(const struct shmbus_db_options *given, struct shmbus_db_options *options)
{
	int rc = options_copy(options, sizeof(*options), given);

	if (rc == 0 && options->flags & ~SHMBUS_NEVER_LEAD)
		return fail(-EINVAL, "unknown database flags in %#x", options->flags);
	if (rc == 0 && options->retention_ns < 0)
		return fail(-EINVAL, "retention_ns cannot be negative");
	return rc;
}

static int await_leader(struct shmbus_db *db)
{
	struct deadline deadline = { .timeout = LEADER_PATIENCE };
	struct shmbus_leader leader = {};
	int rc;

	while ((rc = shmbus_leader_watch(db->bus, db->identity.name, &leader, FAILURE_POLL)) ==
	       -ETIMEDOUT) {
		rc = leader_failure(db->leader);
		if (rc < 0 || deadline_passed(&deadline))
			break;
	}
	return rc;
}

int shmbus_db_open(struct shmbus *bus, const char *path, const struct shmbus_db_options *given,
		   struct shmbus_db **opened)
{
	struct shmbus_db_options options;
	struct shmbus_db *db;
	int rc;

	if (!opened)
		return fail_null("the place for the database");
	*opened = NULL;
	db = calloc(1, sizeof(*db));
	if (!db)
		return fail_no_memory();
	db->bus = bus;
	rc = read_options(given, &options);
	if (rc == 0)
		rc = identity_find(path, &db->identity);
	if (rc == 0)
		rc = shmbus_caller_open(bus, db->identity.name, &db->caller);
	if (rc == 0 && !(options.flags & SHMBUS_NEVER_LEAD))
		rc = leader_start(bus, &db->identity, &options, &db->leader);
	if (rc == 0 && db->leader)
		rc = await_leader(db);
	if (rc < 0)
		shmbus_db_close(db);
	else
		*opened = db;
	return rc;
}

void shmbus_db_close(struct shmbus_db *db)
{
	if (!db)
		return;
	shmbus_caller_close(db->caller);
	leader_stop(db->leader);
	outcome_storage_free(&db->outcome);
	free(db->request.data);
	free(db->cached.data);
	free(db);
}

void shmbus_db_cancel(struct shmbus_db *db)
{
	if (db)
		shmbus_caller_cancel(db->caller);
}

const char *shmbus_db_name(const struct shmbus_db *db)
{
	return db ? db->identity.name : NULL;
}
