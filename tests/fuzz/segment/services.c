#include "feature.h"

static void echo(void *, struct shmbus_request *request)
{
	touch(request->data, request->size);
	shmbus_respond(request, request->data, request->size);
}

static const struct shmbus_service service = { .size = sizeof(service),
					       .handle = echo,
					       .workers = 1 };
static const struct shmbus_call_options ordered = { .size = sizeof(ordered),
						    .timeout_ns = 10 * BRIEFLY,
						    .order = "key" };

static void populate(struct shmbus *bus, enum role role)
{
	struct shmbus_server *server;
	struct shmbus_caller *caller;

	require(shmbus_caller_open(bus, "unserved", &caller) == 0 &&
		shmbus_call_async(caller, "waits", 5, &ordered, NULL) == 0);
	if (role == ROLE_FIRST_LIVING)
		require(shmbus_serve(bus, "served", &service, &server) == 0 &&
			shmbus_caller_open(bus, "served", &caller) == 0 &&
			shmbus_call(caller, "answered", 8, NULL, NULL) == 0);
}

static void touch_service(void *, const struct shmbus_service_info *info)
{
	touch_text(info->name);
}

static void look(struct shmbus *bus)
{
	succeeds(shmbus_service_query(bus, touch_service, NULL));
}

static void use_service(struct shmbus *bus, const char *name)
{
	struct shmbus_server *server = NULL;
	struct shmbus_caller *caller = NULL;
	struct shmbus_reply reply;

	succeeds(shmbus_serve(bus, name, &service, &server));
	succeeds(shmbus_caller_open(bus, name, &caller));
	succeeds(shmbus_call_async(caller, "first", 5, &ordered, NULL));
	if (succeeds(shmbus_call(caller, "second", 6, &ordered, &reply)))
		touch(reply.data, reply.size);
	take_events(bus);
	shmbus_caller_close(caller);
	shmbus_server_close(server);
}

/* As far as a few events go, since a damaged bus may never give the reply. */
static void serve_by_events(struct shmbus *bus, const char *name)
{
	struct shmbus_call_options options = { .size = sizeof(options), .format = SHMBUS_CLONE };
	struct shmbus_server *server = NULL;
	struct shmbus_caller *caller = NULL;
	struct shmbus_event event;

	succeeds(shmbus_serve_events(bus, name, NULL, &server));
	succeeds(shmbus_caller_open(bus, name, &caller));
	succeeds(shmbus_call_async(caller, "event", 5, &options, NULL));
	for (int i = 0; i < 8 && succeeds(shmbus_next_event(bus, &event, 100 * BRIEFLY)); i++) {
		if (event.request) {
			touch(event.request->data, event.request->size);
			succeeds(shmbus_respond_as(event.request, event.request->format, "", 0));
		} else if (event.reply) {
			shmbus_server_withdraw(server);
		} else if (event.type == SHMBUS_EVENT_SERVER_DONE) {
			break;
		} else if (event.server) {
			succeeds(shmbus_server_proceed(server, NULL));
		}
	}
	shmbus_caller_close(caller);
	shmbus_server_close(server);
}

static void use(struct shmbus *bus)
{
	use_service(bus, "served");
	use_service(bus, "unserved");
	serve_by_events(bus, "unserved");
}

const struct feature service_feature = { populate, look, use };
