/* The follower's side of an election. It writes nothing, so it works for an inspector too. */
#include "client/sleep.h"
#include "leader/announcement.h"
#include "lock/table.h"

static int watch(struct handle *handle, const char *name, struct shmbus_leader *leader,
		 int64_t timeout)
{
	word32 *signal =
		lock_table_signal(handle_client(handle), name_hash(handle_client(handle), name));
	uint64_t token = leader->token, revision = leader->revision;
	struct deadline deadline = { .timeout = timeout };

	for (;;) {
		struct watch event = futex_sample(signal);
		int rc = announcement_read(handle_client(handle), name, leader);

		if (rc < 0 || leader->token != token || leader->revision != revision)
			return rc;
		rc = handle_may_wait(handle, &deadline);
		if (is_timeout(rc))
			return fail_literal(rc, "the leader has not changed");
		if (rc < 0)
			return rc;
		handle_sleep(handle, event, leader->client, deadline_step(&deadline, BACKSTOP));
	}
}

static int begin(struct handle *handle, struct shmbus *bus, const char *name,
		 const struct shmbus_leader *leader)
{
	int rc = leader ? name_validate(name) : fail_null("the place for the leader");

	return rc < 0 ? rc : handle_borrow(handle, bus);
}

int shmbus_leader_get(struct shmbus *bus, const char *name, struct shmbus_leader *leader)
{
	struct handle handle;
	int rc = begin(&handle, bus, name, leader);

	if (rc < 0)
		return rc;
	rc = announcement_read(&bus->client, name, leader);
	if (rc == 0 && !leader->token)
		rc = fail(-ESRCH, "\"%s\" has no announced leader", name);
	return handle_return(&handle, rc);
}

int shmbus_leader_watch(struct shmbus *bus, const char *name, struct shmbus_leader *leader,
			int64_t timeout_ns)
{
	struct handle handle;
	int rc = begin(&handle, bus, name, leader);

	if (rc < 0)
		return rc;
	rc = HANDLE_CALL(&handle, timeout_ns, watch(&handle, name, leader, timeout_ns));
	return handle_return(&handle, rc);
}
