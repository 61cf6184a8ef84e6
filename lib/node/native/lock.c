/* Locks and elections. Each request has a handle of its own. */
#include "handles.h"

static void close_lock(void *lock)
{
	shmbus_lock_close(lock);
}

static void close_election(void *election)
{
	shmbus_election_close(election);
}

static const struct handle_kind lock_kind = { .close = close_lock };
static const struct handle_kind election_kind = { .close = close_election };

static napi_value request_lock(struct invocation *call)
{
	struct shmbus_lock *lock = NULL;
	struct name name;
	int rc = shmbus_lock_open(call->client->bus, get_name(call, 0, &name), &lock);

	if (rc == 0)
		rc = shmbus_lock_request(lock, (unsigned)get_integer(call, 2),
					 get_boolean(call, 3) ? 0 : SHMBUS_FOREVER,
					 get_context(call, 1));
	if (rc != -EAGAIN)
		return handle_adopt(call, rc, &lock_kind, lock);
	shmbus_lock_close(lock);
	return NULL;
}

static napi_value open_election(struct invocation *call)
{
	struct shmbus_election *election = NULL;
	void *context = get_context(call, 1);
	struct name name;
	int rc = shmbus_election_open(call->client->bus, get_name(call, 0, &name), &election);

	if (rc == 0)
		rc = get_boolean(call, 2)
			     ? shmbus_election_request(election, SHMBUS_FOREVER, context)
			     : shmbus_election_watch(election, context);
	return handle_adopt(call, rc, &election_kind, election);
}

static napi_value release(struct invocation *call)
{
	struct shmbus_lock *lock = handle_find(call, &lock_kind);
	int rc = lock ? shmbus_lock_release(lock)
		      : shmbus_resign(handle_find(call, &election_kind), NULL, NULL);

	handle_close(call);
	return make_boolean(call->env, rc != -ENOLCK);
}

static napi_value announce(struct invocation *call)
{
	struct shmbus_payload value;
	int rc = get_payload(call, 1, &value);

	if (rc == 0)
		rc = shmbus_announce(handle_find(call, &election_kind), value.data, value.size);
	return unless_failed(call, rc, NULL);
}

static napi_value get_leader(struct invocation *call)
{
	struct shmbus_leader leader;
	struct name name;
	int rc = shmbus_leader_get(call->client->bus, get_name(call, 0, &name), &leader);

	if (rc < 0)
		return unless_failed(call, rc == -ESRCH ? 0 : rc, NULL);
	return make_leader(call->env, &leader);
}

static void list_request(void *context, const struct shmbus_request_info *request)
{
	struct list *list = context;
	napi_env env = list->env;

	/* Such names are the library's own. */
	if (request->name[0] != '-')
		list_add(list, MAKE_TUPLE(env, make_name(env, request->name),
					  make_boolean(env, request->mode == SHMBUS_SHARED),
					  make_bigint(env, request->client),
					  make_boolean(env, request->state == SHMBUS_PENDING)));
}

static napi_value query_locks(struct invocation *call)
{
	struct list list = list_start(call->env);

	return unless_failed(call, shmbus_lock_query(call->client->bus, list_request, &list),
			     list.array);
}

const struct binding lock_bindings[] = {
	{ "requestLock", request_lock },
	{ "openElection", open_election },
	{ "release", release },
	{ "announce", announce },
	{ "leader", get_leader },
	{ "queryLocks", query_locks },
	{},
};
