/* Crowds of calls and of callers. */
#include "growth.h"

static void echo(void *, struct shmbus_request *call)
{
	shmbus_respond(call, call->data, call->size);
}

static struct shmbus_server *serve(struct job *job)
{
	struct shmbus_service service = { .size = sizeof(service), .handle = echo };
	struct shmbus_server *server;

	must(shmbus_serve(job->bus, "echo", &service, &server));
	return server;
}

/* With this many order keys, or none. */
static void call_all(struct job *job, unsigned orders)
{
	struct shmbus_call_options options = { .size = sizeof(options),
					       .timeout_ns = INT64_C(60000000000) };
	struct shmbus_server *server = serve(job);
	struct shmbus_caller *caller;

	must(shmbus_caller_open(job->bus, "echo", &caller));
	for (unsigned i = 0; i < job->count; i++) {
		options.order = orders ? name_of(i % orders) : NULL;
		must(shmbus_call_async(caller, &i, sizeof(i), &options, NULL));
	}
	for (unsigned i = 0; i < job->count; i++)
		next_event(job, SHMBUS_EVENT_REPLY, 0);
	shmbus_caller_close(caller);
	shmbus_server_close(server);
}

static void calls(struct job *job)
{
	call_all(job, 0);
}

static void calls_in_one_order(struct job *job)
{
	call_all(job, 1);
}

static void calls_in_many_orders(struct job *job)
{
	call_all(job, job->count / 2);
}

static void callers(struct job *job)
{
	struct shmbus_server *server = serve(job);
	struct shmbus_caller *caller;

	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_caller_open(job->bus, "echo", &caller));
		must(shmbus_call_async(caller, &i, sizeof(i), NULL, NULL));
		next_event(job, SHMBUS_EVENT_REPLY, 0);
		job->handles[i] = caller;
	}
	for (unsigned i = 0; i < job->count; i++)
		shmbus_caller_close(job->handles[i]);
	shmbus_server_close(server);
}

const struct benchmark call_growth_benchmarks[] = {
	{ "growth, 50,000 calls", GROWTH(calls, 50000) },
	{ "growth, 50,000, one order key", GROWTH(calls_in_one_order, 50000) },
	{ "growth, 50,000, many order keys", GROWTH(calls_in_many_orders, 50000) },
	{ "growth, 2,000 callers", GROWTH(callers, 2000) },
	{},
};
