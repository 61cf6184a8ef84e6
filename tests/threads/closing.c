/* shmbus_close() while other threads are in calls. */
#include "scenario.h"

#include <stdlib.h>

#define ROUNDS 10

enum wait { RECEIVE, ACQUIRE, LEAD, FOLLOW, NEXT_EVENT, WAIT_COUNT };

static void note_stop(void *stopped)
{
	*(bool *)stopped = true;
}

/* Each closes its own handle, while the bus is still being closed. */
static void wait_for_shutdown(void *bus, unsigned wait)
{
	struct shmbus_channel *channel = wait == RECEIVE ? open_channel(bus, "quiet", 0) : NULL;
	struct shmbus_lock *lock = wait == ACQUIRE ? open_lock(bus, "held") : NULL;
	struct shmbus_election *election = wait == LEAD ? open_election(bus, "led") : NULL;
	bool stopped = false;
	struct shmbus_leader_callbacks callbacks = { .size = sizeof(callbacks),
						     .stop = note_stop,
						     .context = &stopped };
	struct shmbus_event event;
	int rc;

	if (wait == RECEIVE)
		rc = shmbus_receive(channel, &event.message, PATIENCE);
	else if (wait == ACQUIRE)
		rc = shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL);
	else if (wait == LEAD)
		rc = shmbus_lead(election, &callbacks, PATIENCE);
	else if (wait == FOLLOW)
		rc = shmbus_leader_watch(bus, "unled", &(struct shmbus_leader){}, PATIENCE);
	else
		rc = shmbus_next_event(bus, &event, PATIENCE);
	must(rc == -ESHUTDOWN && stopped == (wait == LEAD));
	shmbus_channel_close(channel);
	shmbus_lock_close(lock);
	shmbus_election_close(election);
}

SCENARIO(closing, every_kind_of_wait_ends)
{
	struct shmbus_lock *held = open_lock(bus, "held");

	must_succeed(shmbus_lock_acquire(held, SHMBUS_EXCLUSIVE, 0, NULL));
	for (int round = 0; round < ROUNDS; round++) {
		struct shmbus *doomed = open_bus();
		struct crew *crew = crew_start(WAIT_COUNT, wait_for_shutdown, doomed);

		crew_await_sleep(crew);
		shmbus_close(doomed);
		crew_join(crew);
	}
	shmbus_lock_close(held);
}

#define WORKERS 3

struct workshop {
	struct shmbus *bus;
	pthread_barrier_t under_way;
};

static int work_once(struct shmbus_channel *channel, struct shmbus_lock *lock, bool requests)
{
	int rc = shmbus_post(channel, &(char[64]){}, 64, PATIENCE);

	if (rc == 0)
		rc = requests ? shmbus_lock_request(lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL)
			      : shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL);
	return rc == 0 ? shmbus_lock_release(lock) : rc;
}

static void work_until_shutdown(void *context, unsigned index)
{
	struct workshop *workshop = context;
	struct shmbus_channel *channel = open_channel(workshop->bus, "news", SHMBUS_POST_ONLY);
	struct shmbus_lock *lock = open_lock(workshop->bus, "l");
	int rc;

	must_succeed(work_once(channel, lock, index % 2));
	pthread_barrier_wait(&workshop->under_way);
	while ((rc = work_once(channel, lock, index % 2)) == 0)
		;
	must(rc == -ESHUTDOWN);
	shmbus_channel_close(channel);
	shmbus_lock_close(lock);
}

SCENARIO(closing, busy_handles_stop_and_leave_the_lock_free)
{
	struct shmbus_lock *lock = open_lock(bus, "l");

	for (int round = 0; round < 3 * ROUNDS; round++) {
		struct workshop workshop = { .bus = open_bus() };
		struct crew *crew;

		must_succeed(pthread_barrier_init(&workshop.under_way, NULL, WORKERS + 1));
		crew = crew_start(WORKERS, work_until_shutdown, &workshop);
		pthread_barrier_wait(&workshop.under_way);
		shmbus_close(workshop.bus);
		crew_join(crew);
		must_succeed(pthread_barrier_destroy(&workshop.under_way));
		must_succeed(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, 0, NULL));
		must_succeed(shmbus_lock_release(lock));
	}
	shmbus_lock_close(lock);
}

/* These layers read their channels' private state, and some have threads of their own. */
enum layer { CACHE, STORE, CALLS, PEERS, LAYER_COUNT };

struct user {
	struct shmbus *bus;
	struct shmbus_cache *cache;
	struct shmbus_buffer value;
	struct shmbus_store *store;
	struct shmbus_server *server;
	struct shmbus_caller *caller;
	uint64_t round;
};

static int load_round(void *round, const void *, size_t, struct shmbus_load *load)
{
	return shmbus_load_set(load, round, sizeof(uint64_t));
}

static int use_cache(struct user *user)
{
	int rc = shmbus_cache_invalidate(user->cache, SHMBUS_KEY, "k", 1);

	if (rc == 0)
		rc = shmbus_cache_get(user->cache, "k", 1, load_round, &user->round, &user->value);
	must(rc < 0 || *(uint64_t *)user->value.data == user->round);
	return rc < 0 ? rc : shmbus_cache_count(user->cache, &(struct shmbus_cache_counters){});
}

static int use_store(struct user *user)
{
	int rc = shmbus_store_set(user->store, "k", "v", 1, NULL, PATIENCE, NULL);

	return rc < 0 ? rc : shmbus_store_get(user->store, "k", &(struct shmbus_item){});
}

static void answer(void *, struct shmbus_request *request)
{
	shmbus_respond(request, NULL, 0);
}

static int use_calls(struct user *user)
{
	struct shmbus_call_options options = { .size = sizeof(options),
					       .flags = SHMBUS_IDEMPOTENT,
					       .timeout_ns = PATIENCE };

	return shmbus_call(user->caller, "?", 1, &options, NULL);
}

static int use_peers(struct user *user)
{
	struct shmbus_callbacks callbacks = { .size = sizeof(callbacks) };
	int rc = shmbus_send(user->bus, shmbus_client_id(user->bus), "m", 1, PATIENCE);

	return rc < 0 ? rc : shmbus_dispatch(user->bus, &callbacks, PATIENCE);
}

static void use_until_shutdown(void *context, unsigned layer)
{
	static int (*const uses[])(struct user *) = { use_cache, use_store, use_calls, use_peers };
	struct shmbus_service service = { .size = sizeof(service), .handle = answer };
	struct workshop *workshop = context;
	struct user user = { .bus = workshop->bus };
	/* It keeps the bus's memory, for calls on the bus itself. */
	struct shmbus_lock *anchor = open_lock(user.bus, "anchor");
	int rc;

	must(layer != CACHE || shmbus_cache_open(user.bus, "c", NULL, &user.cache) == 0);
	must(layer != STORE || shmbus_store_open(user.bus, NULL, &user.store) == 0);
	must(layer != CALLS || (shmbus_serve(user.bus, "s", &service, &user.server) == 0 &&
				shmbus_caller_open(user.bus, "s", &user.caller) == 0));
	must_succeed(uses[layer](&user));
	pthread_barrier_wait(&workshop->under_way);
	do
		user.round++;
	while ((rc = uses[layer](&user)) == 0);
	must(rc == -ESHUTDOWN);
	/* So that it is the bus that detaches these handles. */
	pthread_barrier_wait(&workshop->under_way);
	free(user.value.data);
	shmbus_cache_close(user.cache);
	shmbus_store_close(user.store);
	shmbus_caller_close(user.caller);
	shmbus_server_close(user.server);
	shmbus_lock_close(anchor);
}

SCENARIO(closing, busy_layers_stop_with_no_other_error)
{
	for (int round = 0; round < 3 * ROUNDS; round++) {
		struct workshop workshop = { .bus = open_bus() };
		struct crew *crew;

		must_succeed(pthread_barrier_init(&workshop.under_way, NULL, LAYER_COUNT + 1));
		crew = crew_start(LAYER_COUNT, use_until_shutdown, &workshop);
		pthread_barrier_wait(&workshop.under_way);
		shmbus_close(workshop.bus);
		pthread_barrier_wait(&workshop.under_way);
		crew_join(crew);
		must_succeed(pthread_barrier_destroy(&workshop.under_way));
		must_succeed(shmbus_check(bus, NULL, NULL));
	}
}
