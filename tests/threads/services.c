/* A pool of handlers, replies from other threads, and terms that end meanwhile. */
#include "scenario.h"

#define CALLERS 3
#define CALLS 300

struct relay {
	struct shmbus *bus;
	struct shmbus_server *server;
	/* Plain, since its order key is all that guards it. */
	uint64_t sum;
	struct shmbus_request *_Atomic kept;
	atomic_uint finished;
};

static void add_or_keep(void *context, struct shmbus_request *request)
{
	struct relay *relay = context;
	struct shmbus_request *none = NULL;

	if (request->size)
		relay->sum++;
	if (request->size || !atomic_compare_exchange_strong(&relay->kept, &none, request))
		shmbus_respond(request, NULL, 0);
}

static void call(void *context, unsigned index)
{
	struct relay *relay = context;
	struct shmbus_caller *caller;

	must_succeed(shmbus_caller_open(relay->bus, "s", &caller));
	for (int i = 0; i < CALLS; i++) {
		struct shmbus_call_options options = { .size = sizeof(options),
						       .flags = i % 2 ? 0 : SHMBUS_IDEMPOTENT,
						       .timeout_ns = PATIENCE,
						       .order = i % 2 ? "sum" : NULL };
		struct shmbus_event event;

		if (index) {
			must_succeed(shmbus_call(caller, "+", i % 2, &options, NULL));
			continue;
		}
		must_succeed(shmbus_call_async(caller, "+", i % 2, &options, NULL));
		must(shmbus_next_event(relay->bus, &event, PATIENCE) == 0 && !event.error);
		if (i % 100 == 0)
			shmbus_server_resign(relay->server);
	}
	shmbus_caller_close(caller);
	relay->finished++;
}

SCENARIO(services, ordered_handlers_never_overlap_across_threads_and_terms)
{
	struct relay relay = { .bus = bus };
	struct shmbus_service service = { .size = sizeof(service),
					  .handle = add_or_keep,
					  .context = &relay };
	struct shmbus_request *request;
	struct crew *crew;

	must_succeed(shmbus_serve(bus, "s", &service, &relay.server));
	crew = crew_start(CALLERS, call, &relay);
	for (; relay.finished < CALLERS; g_usleep(50))
		if ((request = atomic_exchange(&relay.kept, NULL)))
			shmbus_respond(request, NULL, 0);
	crew_join(crew);
	shmbus_server_close(relay.server);
	must(relay.sum == CALLERS * CALLS / 2);
	if (relay.kept)
		shmbus_respond(relay.kept, NULL, 0);
}

static void call_and_resign(void *context, unsigned index)
{
	struct shmbus_call_options options = { .size = sizeof(options), .timeout_ns = PATIENCE };
	struct relay *relay = context;
	struct shmbus_caller *caller;

	must_succeed(shmbus_caller_open(relay->bus, "s", &caller));
	for (int i = 0; i < CALLS; i++) {
		must_succeed(shmbus_call(caller, "+", 1, &options, NULL));
		if (!index && i % 100 == 0)
			shmbus_server_resign(relay->server);
	}
	shmbus_caller_close(caller);
	if (++relay->finished == CALLERS)
		shmbus_server_withdraw(relay->server);
}

SCENARIO(services, events_are_served_while_other_threads_call_resign_and_withdraw)
{
	struct relay relay = { .bus = bus };
	struct shmbus_event event;
	struct crew *crew;

	must_succeed(shmbus_serve_events(bus, "s", &relay, &relay.server));
	crew = crew_start(CALLERS, call_and_resign, &relay);
	do {
		must_succeed(shmbus_next_event(bus, &event, PATIENCE));
		if (event.request)
			add_or_keep(event.context, event.request);
		if (event.type == SHMBUS_EVENT_SERVER_OPEN ||
		    event.type == SHMBUS_EVENT_SERVER_CLOSE)
			must_succeed(shmbus_server_proceed(relay.server, NULL));
	} while (event.type != SHMBUS_EVENT_SERVER_DONE);
	crew_join(crew);
	shmbus_server_close(relay.server);
	must(relay.sum == CALLERS * CALLS);
}
