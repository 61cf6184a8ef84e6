/* A context's client: opening it, putting its descriptor in the event loop, and ending it. */
#include "handles.h"

static void on_readable(uv_poll_t *poll, int, int)
{
	struct client *client = poll->data;
	napi_value function, result;
	napi_env env = client->env;
	napi_handle_scope scope;
	bool has_thrown = false;

	if (napi_open_handle_scope(env, &scope))
		return;
	if (napi_get_reference_value(env, client->on_readable, &function) == napi_ok)
		napi_make_callback(env, client->async_context, function, function, 0, NULL,
				   &result);
	napi_is_exception_pending(env, &has_thrown);
	if (has_thrown && napi_get_and_clear_last_exception(env, &result) == napi_ok)
		napi_fatal_exception(env, result);
	napi_close_handle_scope(env, scope);
}

static void on_poll_closed(uv_handle_t *poll)
{
	struct client *client = poll->data;

	napi_remove_async_cleanup_hook(client->cleanup);
	free(client);
}

static void on_context_end(napi_async_cleanup_hook_handle cleanup, void *argument)
{
	struct client *client = argument;

	client->cleanup = cleanup;
	/* This takes the descriptor out of the loop at once, before the bus closes it. */
	uv_close((uv_handle_t *)&client->poll, on_poll_closed);
	napi_delete_reference(client->env, client->on_readable);
	napi_async_destroy(client->env, client->async_context);
	handles_close_all(client);
}

static int join_loop(struct client *client, napi_value function)
{
	int rc, fd = shmbus_event_fd(client->bus);
	napi_env env = client->env;
	uv_loop_t *loop;

	if (fd < 0)
		return fd;
	rc = napi_get_uv_event_loop(env, &loop) ? -EINVAL : uv_poll_init(loop, &client->poll, fd);
	if (rc < 0)
		return shmbus_fail(rc, "cannot poll the bus: %s", uv_strerror(rc));
	client->poll.data = client;
	napi_create_reference(env, function, 1, &client->on_readable);
	napi_async_init(env, function, make_string(env, "shmbus"), &client->async_context);
	napi_add_async_cleanup_hook(env, on_context_end, client, NULL);
	napi_set_instance_data(env, client, NULL, NULL);
	uv_poll_start(&client->poll, UV_READABLE, on_readable);
	uv_unref((uv_handle_t *)&client->poll);
	return 0;
}

static napi_value open_bus(struct invocation *call)
{
	struct name label;
	struct shmbus_options options = { .size = sizeof(options),
					  .mode = (uint32_t)get_integer(call, 1),
					  .group = (uint32_t)get_integer(call, 2),
					  .max_size = (uint64_t)get_integer(call, 3),
					  .label = get_name(call, 4, &label) };
	struct client *client = calloc(1, sizeof(*client));
	struct shmbus_payload name;
	int rc;

	if (!client)
		return unless_failed(call, fail_memory(), NULL);
	client->env = call->env;
	/* A path can be longer than a name. A string's payload ends with a NUL. */
	rc = get_payload(call, 0, &name);
	if (rc == 0)
		rc = shmbus_open(name.data, &options, &client->bus);
	if (rc == 0)
		rc = join_loop(client, call->arguments[5]);
	if (rc == 0)
		return make_bigint(call->env, shmbus_client_id(client->bus));
	unless_failed(call, rc, NULL);
	shmbus_close(client->bus);
	free(client);
	return NULL;
}

static napi_value keep_alive(struct invocation *call)
{
	(get_boolean(call, 0) ? uv_ref : uv_unref)((uv_handle_t *)&call->client->poll);
	return NULL;
}

const struct binding client_bindings[] = {
	{ "open", open_bus },
	{ "keepAlive", keep_alive },
	{ "close", handle_close },
	{},
};
