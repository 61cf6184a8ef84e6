/* Channels. */
#include "handles.h"
#include "outbox.h"

static void drain_outbox(void *outbox)
{
	outbox_drain(outbox);
}

static void close_outbox(void *handle)
{
	struct outbox *outbox = handle;

	outbox_drain(outbox);
	shmbus_channel_close(outbox->channel);
	free(outbox);
}

static const struct handle_kind kind = { .close = close_outbox, .finish = drain_outbox };

static napi_value open_channel(struct invocation *call)
{
	struct outbox *outbox = calloc(1, sizeof(*outbox));
	int rc;

	if (!outbox)
		return unless_failed(call, fail_memory(), NULL);
	STAILQ_INIT(&outbox->parcels);
	outbox->bus = call->client->bus;
	rc = shmbus_channel_open(outbox->bus, get_name(call, 0, &outbox->name), NULL,
				 &outbox->channel);
	if (rc == 0)
		rc = shmbus_channel_watch(outbox->channel, get_context(call, 1));
	return handle_adopt(call, rc, &kind, outbox);
}

static napi_value post(struct invocation *call)
{
	struct outbox *outbox = handle_find(call, &kind);
	struct shmbus_payload payload;
	int rc = get_payload(call, 1, &payload);

	if (rc == 0)
		rc = outbox_post(outbox, (unsigned)get_integer(call, 2), payload);
	return unless_failed(call, rc, make_number(call->env, (double)outbox->bytes));
}

static napi_value flush(struct invocation *call)
{
	struct outbox *outbox = handle_find(call, &kind);
	int rc = outbox_flush(outbox);

	return unless_failed(call, rc, make_number(call->env, (double)outbox->bytes));
}

static napi_value drain(struct invocation *call)
{
	outbox_drain(handle_find(call, &kind));
	return NULL;
}

static napi_value get_sequence(struct invocation *call)
{
	struct outbox *outbox = handle_find(call, &kind);
	struct shmbus_position position = {};
	int rc = shmbus_channel_position(outbox->channel, &position);
	uint64_t sequence =
		get_boolean(call, 1) ? position.posted_sequence : position.next_sequence;

	return unless_failed(call, rc, make_bigint(call->env, sequence));
}

static napi_value receive(struct invocation *call)
{
	struct outbox *outbox = handle_find(call, &kind);
	struct shmbus_message message;
	napi_env env = call->env;
	int rc = shmbus_receive(outbox->channel, &message, 0);

	if (rc < 0 && rc != -EOVERFLOW)
		return unless_failed(call, rc == -EAGAIN ? 0 : rc, NULL);
	return MAKE_TUPLE(env, make_bigint(env, message.sequence),
			  rc ? make_number(env, (double)message.lost)
			     : make_payload(env, message.data, message.size, message.format),
			  make_number(env, message.format));
}

const struct binding channel_bindings[] = {
	{ "openChannel", open_channel },
	{ "post", post },
	{ "flush", flush },
	{ "drain", drain },
	{ "sequence", get_sequence },
	{ "receive", receive },
	{},
};
