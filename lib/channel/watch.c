#include "channel/watch.h"

static struct shmbus_channel *channel_of(struct source *source)
{
	return caa_container_of(source, struct shmbus_channel, source);
}

void channel_prepare_source(struct shmbus_channel *channel, const struct source_kind *kind)
{
	channel->source = (struct source){ .kind = kind,
					   .seat = &channel->seat->seat,
					   .polled = &channel->ring.shared->polled };
	store32(&channel->receiver.holds_posts, channel->receiver.unfinished);
}

bool channel_is_due(struct source *source)
{
	struct shmbus_channel *channel = channel_of(source);

	/* In this order, since a post is marked as held before the cursor passes it. */
	return ring_is_filled(&channel->ring, load(&channel->seat->cursor)) ||
	       load32(&channel->receiver.holds_posts);
}

int channel_take(struct source *source, struct shmbus_message *message)
{
	struct shmbus_channel *channel = channel_of(source);
	int rc = shmbus_receive(channel, message, 0);

	if (rc != -EAGAIN)
		return rc;
	store32(&channel->receiver.holds_posts, false);
	/* Or the source would be due for ever, with nothing to give. */
	if (load(&channel->seat->cursor) != channel->receiver.cursor)
		channel_move_cursor(channel, channel->receiver.cursor);
	return rc;
}

static int take(struct source *source, struct shmbus_event *event)
{
	int rc = channel_take(source, &event->message);

	if (rc == -EAGAIN)
		return rc;
	event->type = rc == -EOVERFLOW ? SHMBUS_EVENT_GAP : SHMBUS_EVENT_MESSAGE;
	event->channel = channel_of(source);
	return rc == -EOVERFLOW ? 0 : rc;
}

static const struct source_kind kind = { .is_due = channel_is_due, .take = take, .streams = true };

static int watch(struct shmbus_channel *channel, void *context)
{
	if (!channel_listens(channel))
		return fail_post_only();
	if (!channel->source.loop)
		channel_prepare_source(channel, &kind);
	return source_watch(channel->handle.bus, &channel->source, context);
}

int shmbus_channel_watch(struct shmbus_channel *channel, void *context)
{
	return HANDLE_CALL(channel, 0, watch(channel, context));
}
