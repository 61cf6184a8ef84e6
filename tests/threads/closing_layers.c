/*
 * shmbus_close() while other threads use the layers above channels and locks. Those read their
 * channels' private state, and some have threads of their own.
 */
#include "scenario.h"

#include <stdlib.h>

#define ROUNDS 30

struct user {
	struct shmbus *bus;
	struct shmbus_lock *lock;
	struct shmbus_cache *cache;
	struct shmbus_buffer value;
	struct shmbus_store *store;
	struct shmbus_server *server;
	struct shmbus_caller *caller;
	struct shmbus_election *election;
	struct shmbus_db *db;
	uint64_t round;
};

static const struct shmbus_call_options repeatable = { .size = sizeof(repeatable),
						       .flags = SHMBUS_IDEMPOTENT,
						       .timeout_ns = PATIENCE };

static void open_cache(struct user *user)
{
	must_succeed(shmbus_cache_open(user->bus, "c", NULL, &user->cache));
}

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

static void open_store(struct user *user)
{
	must_succeed(shmbus_store_open(user->bus, NULL, &user->store));
}

static int use_store(struct user *user)
{
	int rc = shmbus_store_set(user->store, "k", &user->round, sizeof(user->round), NULL,
				  PATIENCE, NULL);

	return rc < 0 ? rc : shmbus_store_get(user->store, "k", &(struct shmbus_item){});
}

static void answer(void *, struct shmbus_request *request)
{
	shmbus_respond(request, NULL, 0);
}

static void open_service(struct user *user)
{
	struct shmbus_service service = { .size = sizeof(service), .handle = answer };

	must_succeed(shmbus_serve(user->bus, "s", &service, &user->server));
	must_succeed(shmbus_caller_open(user->bus, "s", &user->caller));
}

static int use_service(struct user *user)
{
	return shmbus_call(user->caller, "?", 1, &repeatable, NULL);
}

static void open_sources(struct user *user)
{
	struct shmbus_store_options options = { .size = sizeof(options), .flags = SHMBUS_CHANGES };

	must_succeed(shmbus_store_open(user->bus, &options, &user->store));
	must_succeed(shmbus_store_watch(user->store, NULL));
	must_succeed(shmbus_peer_watch(user->bus, NULL));
	user->election = open_election(user->bus, "evented");
	must_succeed(shmbus_election_watch(user->election, NULL));
	must_succeed(shmbus_serve_events(user->bus, "evented", user, &user->server));
	must_succeed(shmbus_caller_open(user->bus, "evented", &user->caller));
	must_succeed(shmbus_call_async(user->caller, "?", 1, &repeatable, user));
}

/* Their errors can only be the closing, which the next call reports. */
static void serve_event(const struct shmbus_event *event)
{
	if (event->request)
		answer(NULL, event->request);
	else if (event->type == SHMBUS_EVENT_SERVER_OPEN)
		shmbus_server_proceed(event->server, NULL);
}

static void call_again(const struct shmbus_event *event)
{
	shmbus_call_async(event->caller, "?", 1, &repeatable, NULL);
}

static int use_events(struct user *user)
{
	struct shmbus_callbacks callbacks = { .size = sizeof(callbacks),
					      .server = serve_event,
					      .reply = call_again };
	int rc = shmbus_send(user->bus, shmbus_client_id(user->bus), "m", 1, PATIENCE);

	return rc < 0 ? rc : shmbus_dispatch(user->bus, &callbacks, PATIENCE);
}

static void open_table(struct user *user)
{
	user->db = open_database(user->bus);
	must_succeed(shmbus_cache_open(user->bus, shmbus_db_name(user->db), NULL, &user->cache));
}

static int use_table(struct user *user)
{
	int rc =
		shmbus_db_execute(user->db, STATEMENT("UPDATE t SET n = n + 1"), &repeatable, NULL);

	return rc < 0 ? rc
		      : shmbus_db_query_cached(user->db, user->cache, STATEMENT("SELECT n FROM t"),
					       &repeatable, NULL);
}

static const struct layer {
	void (*open)(struct user *user);
	int (*use)(struct user *user);
} layers[] = { { open_cache, use_cache },
	       { open_store, use_store },
	       { open_service, use_service },
	       { open_sources, use_events },
	       { open_table, use_table } };

struct workshop {
	struct shmbus *bus;
	/* Passed once all are busy, and again once the bus is closed. */
	pthread_barrier_t stage;
};

static void use_until_shutdown(void *context, unsigned index)
{
	const struct layer *layer = &layers[index];
	struct workshop *workshop = context;
	/* The lock keeps the bus's memory, for calls on the bus itself. */
	struct user user = { .bus = workshop->bus, .lock = open_lock(workshop->bus, "anchor") };
	int rc;

	layer->open(&user);
	must_succeed(layer->use(&user));
	pthread_barrier_wait(&workshop->stage);
	do
		user.round++;
	while ((rc = layer->use(&user)) == 0);
	must(rc == -ESHUTDOWN);
	pthread_barrier_wait(&workshop->stage);
	free(user.value.data);
	shmbus_cache_close(user.cache);
	shmbus_store_close(user.store);
	shmbus_caller_close(user.caller);
	shmbus_server_close(user.server);
	shmbus_election_close(user.election);
	shmbus_db_close(user.db);
	shmbus_lock_close(user.lock);
}

SCENARIO(closing, busy_layers_stop_with_no_other_error)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct workshop workshop = { .bus = open_bus() };
		struct crew *crew;

		must_succeed(pthread_barrier_init(&workshop.stage, NULL, G_N_ELEMENTS(layers) + 1));
		crew = crew_start(G_N_ELEMENTS(layers), use_until_shutdown, &workshop);
		pthread_barrier_wait(&workshop.stage);
		shmbus_close(workshop.bus);
		pthread_barrier_wait(&workshop.stage);
		crew_join(crew);
		must_succeed(pthread_barrier_destroy(&workshop.stage));
		must_succeed(shmbus_check(bus, NULL, NULL));
	}
}
