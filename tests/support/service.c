#include "service.h"

#include <glib.h>
#include <unistd.h>

struct shmbus_server *serve(struct shmbus *bus, struct shmbus_service service)
{
	struct shmbus_server *server;

	service.size = sizeof(service);
	must_succeed(shmbus_serve(bus, "s", &service, &server));
	return CLOSE_LATER(shmbus_server_close, server);
}

struct shmbus_caller *open_caller(struct shmbus *bus)
{
	struct shmbus_caller *caller;

	must_succeed(shmbus_caller_open(bus, "s", &caller));
	return CLOSE_LATER(shmbus_caller_close, caller);
}

static void keep_counts(void *counts, const struct shmbus_service_info *service)
{
	if (strcmp(service->name, "s") == 0)
		*(struct shmbus_service_info *)counts = *service;
}

struct shmbus_service_info service_counts(struct shmbus *bus)
{
	struct shmbus_service_info counts = {};

	must_succeed(shmbus_service_query(bus, keep_counts, &counts));
	return counts;
}

void echo(void *, struct shmbus_request *request)
{
	shmbus_respond(request, request->data, request->size);
}

struct shmbus_call_options *patiently(struct shmbus_call_options *options)
{
	options->size = sizeof(*options);
	if (!options->timeout_ns)
		options->timeout_ns = PATIENCE;
	return options;
}

int call_text(struct shmbus_caller *caller, const char *text, struct shmbus_call_options options,
	      struct shmbus_reply *reply)
{
	return shmbus_call(caller, text, strlen(text), patiently(&options), reply);
}

void start_call(struct shmbus_caller *caller, const char *text, struct shmbus_call_options options)
{
	must_succeed(
		shmbus_call_async(caller, text, strlen(text), patiently(&options), (void *)text));
}

bool is_text(const struct shmbus_reply *reply, const char *text)
{
	return reply->size == strlen(text) && memcmp(reply->data, text, reply->size) == 0;
}

struct shmbus_event expect_reply(struct shmbus *bus, const char *text, int error)
{
	struct shmbus_event event = expect_event(bus, SHMBUS_EVENT_REPLY);

	must(strcmp(event.context, text) == 0 && event.error == error);
	must(error || is_text(event.reply, text));
	return event;
}

static void tell_and_echo(void *context, struct shmbus_request *request)
{
	char first = *(const char *)request->data;

	say(first);
	if (g_ascii_isupper(first))
		await_cue();
	if (first == '?' && request->attempt == 1)
		shmbus_respond_error(request, -EAGAIN, "not yet");
	else
		echo(context, request);
}

static void be_candidate(void *)
{
	serve(open_bus(), (struct shmbus_service){ .handle = tell_and_echo });
	for (;;)
		pause();
}

struct child *spawn_server(void)
{
	struct shmbus *bus = disown(open_bus());
	size_t before = strlen(lock_picture(bus, "s"));
	struct child *child = spawn(be_candidate, NULL);

	EVENTUALLY(strlen(lock_picture(bus, "s")) > before);
	shmbus_close(bus);
	return child;
}

void await_leader(struct shmbus *bus, const struct child *server)
{
	struct shmbus_leader leader = {};

	while (leader.pid != server->pid)
		must_succeed(shmbus_leader_watch(bus, "s", &leader, PATIENCE));
}
