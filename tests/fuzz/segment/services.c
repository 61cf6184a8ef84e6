#include "feature.h"

static void echo(void *context, struct shmbus_request *request)
{
	(void)context;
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

static void touch_service(void *context, const struct shmbus_service_info *info)
{
	(void)context;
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

static void use(struct shmbus *bus)
{
	use_service(bus, "served");
	use_service(bus, "unserved");
}

const struct feature service_feature = { populate, look, use };
