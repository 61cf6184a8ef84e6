/* Calling a name, and serving one. */
#include "service.h"

static void close_caller(void *caller)
{
	shmbus_caller_close(caller);
}

static void close_server(void *server)
{
	shmbus_server_close(server);
}

/* Its term has ended by now, so this only frees it. */
static void close_request(void *request)
{
	shmbus_respond_error(request, -ECANCELED, "the server's context has ended");
}

static const struct handle_kind caller_kind = { .close = close_caller };
static const struct handle_kind server_kind = { .close = close_server };
const struct handle_kind request_kind = { .close = close_request };

static napi_value open_caller(struct invocation *call)
{
	struct shmbus_caller *caller = NULL;
	struct name name;
	int rc = shmbus_caller_open(call->client->bus, get_name(call, 0, &name), &caller);

	return handle_adopt(call, rc, &caller_kind, caller);
}

static napi_value start_call(struct invocation *call)
{
	struct name key, order;
	struct shmbus_call_options options = {
		.size = sizeof(options),
		.format = (uint32_t)get_integer(call, 3),
		.timeout_ns = get_integer(call, 4),
		.attempts = (uint32_t)get_integer(call, 5),
		.flags = get_boolean(call, 6) ? SHMBUS_IDEMPOTENT : 0,
		.key = get_name(call, 7, &key),
		.order = get_name(call, 8, &order),
	};
	struct shmbus_payload body;
	int rc = get_payload(call, 2, &body);

	if (rc == 0)
		rc = shmbus_call_async(handle_find(call, &caller_kind), body.data, body.size,
				       &options, get_context(call, 1));
	return unless_failed(call, rc, NULL);
}

static napi_value serve(struct invocation *call)
{
	struct shmbus_server *server = NULL;
	struct name name;
	int rc = shmbus_serve_events(call->client->bus, get_name(call, 0, &name),
				     get_context(call, 1), &server);

	return handle_adopt(call, rc, &server_kind, server);
}

static napi_value proceed(struct invocation *call)
{
	struct name failure;

	return unless_failed(
		call,
		shmbus_server_proceed(handle_find(call, &server_kind), get_name(call, 1, &failure)),
		NULL);
}

static napi_value resign(struct invocation *call)
{
	shmbus_server_resign(handle_find(call, &server_kind));
	return NULL;
}

static napi_value withdraw(struct invocation *call)
{
	shmbus_server_withdraw(handle_find(call, &server_kind));
	return NULL;
}

/* Whatever goes wrong here, the library tells the caller. */
static napi_value respond(struct invocation *call)
{
	struct shmbus_request *request = handle_take(call, &request_kind);
	int status = (int)get_integer(call, 3);
	struct shmbus_payload body;

	if (get_payload(call, 1, &body) < 0)
		shmbus_respond_error(request, -ENOMEM, "out of memory");
	else if (status)
		shmbus_respond_error(request, status, body.data);
	else
		shmbus_respond_as(request, (unsigned)get_integer(call, 2), body.data, body.size);
	return NULL;
}

static napi_value time_left(struct invocation *call)
{
	struct shmbus_request *request = handle_find(call, &request_kind);

	return make_number(call->env, request ? (double)shmbus_time_left(request) : 0);
}

const struct binding service_bindings[] = {
	{ "openCaller", open_caller }, { "call", start_call },    { "serve", serve },
	{ "proceed", proceed },        { "resign", resign },      { "withdraw", withdraw },
	{ "respond", respond },        { "timeLeft", time_left }, {},
};
