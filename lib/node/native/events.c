/* Taking the client's events, and passing each to JavaScript as the arguments of one call. */
#include "service.h"

/* One turn's share, so that a flood neither starves the event loop nor piles up in memory. */
#define EVENTS_PER_TURN 1024
#define BYTES_PER_TURN ((size_t)4 * 1024 * 1024)
#define FIELDS_MAX 8

static napi_value make_value(napi_env env, struct shmbus_payload value)
{
	return value.data ? make_payload(env, value.data, value.size, SHMBUS_PLAIN) : NULL;
}

/* Fill in the fields that src/native.d.ts gives the event's type. Returns their bytes. */
static size_t describe(struct invocation *call, const struct shmbus_event *event, napi_value *field)
{
	const struct shmbus_message *message = &event->message;
	const struct shmbus_request *request = event->request;
	const struct shmbus_change *change = event->change;
	const struct shmbus_reply *reply = event->reply;
	napi_env env = call->env;

	switch (event->type) {
	case SHMBUS_EVENT_MESSAGE:
		*field++ = make_payload(env, message->data, message->size, message->format);
		*field++ = make_number(env, message->format);
		return message->size;
	case SHMBUS_EVENT_GAP:
		*field++ = make_number(env, (double)message->lost);
		return 0;
	case SHMBUS_EVENT_GRANTED:
	case SHMBUS_EVENT_SERVER_OPEN:
		*field++ = make_bigint(env, event->grant.token);
		*field++ = make_number(env, event->grant.previous);
		return 0;
	case SHMBUS_EVENT_REFUSED:
		*field++ = make_error(env, event->error);
		return 0;
	case SHMBUS_EVENT_LEADER_CHANGED:
		*field++ = make_leader(env, event->leader);
		return 0;
	case SHMBUS_EVENT_REPLY:
		*field++ = make_payload(env, reply->data, reply->size, reply->format);
		*field++ = make_number(env, reply->format);
		*field++ = event->error ? make_error(env, event->error) : NULL;
		*field++ = make_number(env, reply->status);
		*field++ = make_boolean(env, reply->may_have_run);
		return reply->size;
	case SHMBUS_EVENT_STORE_CHANGED:
		*field++ = make_name(env, change->key);
		*field++ = make_value(env, change->old_value);
		*field++ = make_value(env, change->new_value);
		*field++ = make_bigint(env, change->writer);
		return change->old_value.size + change->new_value.size;
	case SHMBUS_EVENT_CALLER_GONE:
		*field++ = make_bigint(env, message->sender);
		return 0;
	case SHMBUS_EVENT_REQUEST:
		*field++ = make_payload(env, request->data, request->size, request->format);
		*field++ = make_number(env, request->format);
		*field++ = make_name(env, request->key);
		*field++ = make_bigint(env, request->client);
		*field++ = make_number(env, request->attempt);
		size_t size = request->size;
		*field++ = handle_adopt(call, 0, &request_kind, event->request);
		return size;
	default:
		return 0;
	}
}

/* The callback's result, or NULL if it threw. */
static napi_value pass_on(struct invocation *call, const struct shmbus_event *event, size_t *bytes)
{
	napi_value fields[FIELDS_MAX] = {}, undefined, result;
	napi_env env = call->env;

	fields[0] = make_number(env, (double)(uintptr_t)event->context);
	fields[1] = make_number(env, event->type);
	*bytes += describe(call, event, fields + 2);
	if (napi_get_undefined(env, &undefined))
		return NULL;
	for (size_t i = 0; i < FIELDS_MAX; i++)
		fields[i] = fields[i] ? fields[i] : undefined;
	if (napi_call_function(env, undefined, call->arguments[0], FIELDS_MAX, fields, &result))
		return NULL;
	return result;
}

static napi_value take_events(struct invocation *call)
{
	struct shmbus_event event;
	size_t bytes = 0;

	for (unsigned taken = 0; taken < EVENTS_PER_TURN && bytes < BYTES_PER_TURN; taken++) {
		int rc = shmbus_next_event(call->client->bus, &event, 0);
		napi_value result = rc < 0 ? NULL : pass_on(call, &event, &bytes);
		bool is_enough = false;

		if (!result)
			return unless_failed(call, rc == -EAGAIN ? 0 : rc, NULL);
		if (!napi_get_value_bool(call->env, result, &is_enough) && is_enough)
			break;
	}
	return NULL;
}

const struct binding event_bindings[] = { { "takeEvents", take_events }, {} };
