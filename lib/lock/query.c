/*
 * The whole table's requests. Each lock is read on its own; if no stamp has changed by the time all
 * have been read, they were all so at once.
 */
#include "client/handle.h"
#include "lock/snapshot.h"
#include "lock/table.h"

#include <shmbus/inspect.h>
#include <stdlib.h>
#include <string.h>

#define TRIES 8

struct seen_lock {
	/* NULL unless it has requests. */
	char *name;
	struct snapshot snapshot;
};

/* What is known of a client. Finding it out takes system calls, so each is looked at once. */
struct seen_client {
	uint64_t id;
	int32_t pid;
	bool alive;
	bool gone;
	bool stopped;
};

struct query {
	struct client *self;
	struct seen_lock *locks;
	uint32_t count;
	struct seen_client clients[CLIENT_LIMIT];
};

static uint32_t table_size(struct client *self)
{
	return pool_count(&name_table(self, &lock_kind)->entries, &lock_kind.shape);
}

static int read_lock(struct client *self, struct lock_entry *entry, struct seen_lock *seen)
{
	char name[SHMBUS_NAME_MAX + 1] = "";
	struct lock_view lock = { self, entry };
	int rc;

	free(seen->name);
	seen->name = NULL;
	seen->snapshot.stamp = lock_peek(lock).stamp;
	rc = name_read(self, &entry->name, name);
	if (rc == 0)
		rc = snapshot_take(lock, name, &seen->snapshot);
	if (rc < 0 || !seen->snapshot.count || !name_is(self, &entry->name, name))
		return rc == -ENOENT ? 0 : rc;
	seen->name = strdup(name);
	return seen->name ? 0 : fail_no_memory();
}

/* Read the locks that are new or have changed, and say how many there were. */
static int refresh(struct query *query)
{
	uint32_t known = query->count, count = MAX(table_size(query->self), known);
	int changed = 0;

	if (count > known) {
		struct seen_lock *grown = reallocarray(query->locks, count, sizeof(*grown));

		if (!grown)
			return fail_no_memory();
		memset(grown + known, 0, (count - known) * sizeof(*grown));
		query->locks = grown;
		query->count = count;
	}
	for (uint32_t number = 0; number < count; number++) {
		struct lock_entry *entry = name_entry_at(query->self, &lock_kind, number);
		struct seen_lock *seen = &query->locks[number];
		int rc;

		if (!entry)
			return -EUCLEAN;
		if (number < known && lock_peek((struct lock_view){ query->self, entry }).stamp ==
					      seen->snapshot.stamp)
			continue;
		rc = read_lock(query->self, entry, seen);
		if (rc < 0)
			return rc;
		changed++;
	}
	return changed;
}

static const struct seen_client *look_at(struct query *query, uint64_t id)
{
	struct seen_client *client = &query->clients[id % CLIENT_LIMIT];
	struct process process;

	if (client->id == id)
		return client;
	client_process(query->self, id, &process);
	*client =
		(struct seen_client){ id, process.pid, .alive = client_is_alive(query->self, id) };
	client->gone = !client->alive && client_is_gone(query->self, id);
	client->stopped = client->alive && process_is_stopped(&query->self->process, &process);
	return client;
}

/* False for what the next process to want the lock would clear away, which is as good as ended. */
static bool describe(struct query *query, const struct seen_request *request,
		     struct shmbus_request_info *info)
{
	const struct seen_client *client = look_at(query, request->client);
	bool held = status_phase(request->status) == LOCK_HELD;

	*info = (struct shmbus_request_info){
		.state = !held           ? SHMBUS_PENDING
			 : client->alive ? SHMBUS_HELD
					 : SHMBUS_ORPHANED,
		.mode = request->wish & WISH_EXCLUSIVE ? SHMBUS_EXCLUSIVE : SHMBUS_SHARED,
		.client = request->client,
		.token = held ? status_stamp(request->status) : 0,
		.pid = client->pid,
		.stopped = client->stopped,
		.since_ns = (int64_t)(request->wish & ~WISH_BITS),
	};
	return held ? !client->gone : client->alive;
}

static int visit_table(struct query *query,
		       void (*visit)(void *context, const struct shmbus_request_info *request),
		       void *context)
{
	struct shmbus_request_info info;
	int rc = 1;

	for (int try = 0; try < TRIES && rc > 0; try++)
		rc = refresh(query);
	for (uint32_t number = 0; number < query->count; number++) {
		struct seen_lock *seen = &query->locks[number];

		for (size_t i = 0; rc >= 0 && seen->name && i < seen->snapshot.count; i++) {
			if (describe(query, &seen->snapshot.requests[i], &info)) {
				info.name = seen->name;
				visit(context, &info);
			}
		}
		free(seen->name);
		free(seen->snapshot.requests);
	}
	free(query->locks);
	return MIN(rc, 0);
}

int shmbus_lock_query(struct shmbus *bus,
		      void (*visit)(void *context, const struct shmbus_request_info *request),
		      void *context)
{
	struct query *query;
	struct handle handle;
	int rc = visit ? handle_borrow(&handle, bus) : fail_null("the visitor");

	if (rc < 0)
		return rc;
	query = calloc(1, sizeof(*query));
	if (!query)
		return handle_return(&handle, fail_no_memory());
	query->self = &bus->client;
	rc = visit_table(query, visit, context);
	free(query);
	return handle_return(&handle, rc);
}
