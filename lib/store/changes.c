/* Receiving changes, by waiting or as events. */
#include "channel/watch.h"
#include "store/store.h"

/* -EAGAIN for one that the handle is not to get. `rc` is what the channel gave. */
static int interpret(struct shmbus_store *store, int rc, const struct shmbus_message *message,
		     struct shmbus_change *change)
{
	struct change_header header;

	if (rc == -EOVERFLOW) {
		*change = (struct shmbus_change){ .version = message->sequence,
						  .lost = message->lost };
		/* The gap may lie wholly before its snapshot. */
		return store->channel.receiver.cursor <= store->skipped_through ? -EAGAIN : rc;
	}
	rc = log_read(message, &header, change);
	return rc == 0 && (header.is_epoch || change->version <= store->skipped_through) ? -EAGAIN
											 : rc;
}

static int not_watching(void)
{
	return fail_literal(-EBADF, "the store was opened without SHMBUS_CHANGES");
}

int shmbus_store_receive(struct shmbus_store *store, struct shmbus_change *change,
			 int64_t timeout_ns)
{
	struct deadline deadline = { .timeout = timeout_ns };

	if (!store || !change)
		return fail_null("the store or the place for the change");
	if (!channel_listens(&store->channel))
		return not_watching();
	if (timeout_ns > 0)
		deadline_end(&deadline);
	for (;; timeout_ns = deadline_left(&deadline)) {
		struct shmbus_message message;
		int rc = shmbus_receive(&store->channel, &message, timeout_ns);

		if (rc < 0 && rc != -EOVERFLOW)
			return rc;
		rc = interpret(store, rc, &message, change);
		if (rc != -EAGAIN)
			return rc;
		if (timeout_ns == 1)
			return fail_literal(-ETIMEDOUT, "no change came in time");
	}
}

static int take(struct source *source, struct shmbus_event *event)
{
	struct shmbus_store *store = caa_container_of(source, struct shmbus_store, channel.source);
	struct shmbus_message message;
	int rc = channel_take(source, &message);

	/* After one that is skipped, the source is still due if there are more. */
	if (rc == 0 || rc == -EOVERFLOW)
		rc = interpret(store, rc, &message, &store->change);
	if (rc < 0 && rc != -EOVERFLOW)
		return rc;
	event->type = rc == 0 ? SHMBUS_EVENT_STORE_CHANGED : SHMBUS_EVENT_STORE_GAP;
	event->store = store;
	event->change = &store->change;
	return 0;
}

static const struct source_kind kind = { .is_due = channel_is_due, .take = take, .streams = true };

static int watch(struct shmbus_channel *channel, void *context)
{
	if (!channel_listens(channel))
		return not_watching();
	if (!channel->source.loop)
		channel_prepare_source(channel, &kind);
	return source_watch(channel->handle.bus, &channel->source, context);
}

int shmbus_store_watch(struct shmbus_store *store, void *context)
{
	return HANDLE_CALL(store, 0, watch(&store->channel, context));
}
