#include "channel/backlog.h"

#include "channel/read.h"

#include <stdlib.h>

struct set_aside {
	struct set_aside *next;
	struct post post;
	alignas(8) char data[];
};

static void append(struct receiver *receiver, struct set_aside *item, const struct post *post)
{
	struct backlog *backlog = &receiver->backlog;

	item->next = NULL;
	item->post = *post;
	item->post.data = item->data;
	*(backlog->first ? &backlog->last->next : &backlog->first) = item;
	backlog->last = item;
	backlog->bytes += sizeof(*item) + post->size;
	receiver->unfinished = true;
}

/* Returns as read_peek() does. */
static int copy_next(struct shmbus_channel *channel, struct set_aside **item, struct post *post)
{
	struct set_aside *grown;
	int rc = read_peek(channel, post);

	if (rc < 0)
		return rc;
	if (post->size > INLINE_MAX) {
		grown = realloc(*item, sizeof(**item) + post->size);
		if (!grown)
			return fail_no_memory();
		*item = grown;
	}
	if (post->large && !read_pin(channel, post, PIN_COPYING))
		return -EOVERFLOW;
	copy_unstable((*item)->data, post->data, post->size);
	if (post->large)
		read_unpin(channel, PIN_COPYING);
	else if (!read_is_inline(channel, post) && !read_is_intact(channel, post))
		return -EOVERFLOW;
	channel_move_cursor(channel, post->position + 1);
	return 0;
}

int backlog_fill(struct shmbus_channel *channel, uint64_t position)
{
	struct receiver *receiver = &channel->receiver;

	store32(&receiver->holds_posts, true);
	while (receiver->cursor < position) {
		struct set_aside *item;
		struct post post;
		int rc;

		if (receiver->backlog.bytes >= BACKLOG_MAX)
			return fail_literal(
				-ENOBUFS, "this handle has reached its limit of 256 MiB of unread "
					  "messages; receive them, or open it SHMBUS_POST_ONLY");
		/* First, so that a gap, once skipped, can always be recorded. */
		item = malloc(sizeof(*item) + INLINE_MAX);
		if (!item)
			return fail_no_memory();
		rc = copy_next(channel, &item, &post);
		if (rc == -EOVERFLOW)
			rc = read_skip_gap(channel, &post) < 0 ? -EUCLEAN : post.lost ? 0 : -EAGAIN;
		else if (rc == -EAGAIN && receiver->cursor < position)
			rc = fail_damaged("a ring has a hole");
		if (rc == 0)
			append(receiver, item, &post);
		else
			free(item);
		if (rc < 0 && rc != -EAGAIN)
			return rc;
	}
	return 0;
}

bool backlog_take(struct backlog *backlog, struct post *post)
{
	struct set_aside *item = backlog->first;

	free(backlog->delivered);
	backlog->delivered = item;
	if (!item)
		return false;
	backlog->first = item->next;
	backlog->bytes -= sizeof(*item) + item->post.size;
	*post = item->post;
	return true;
}

void backlog_free(struct backlog *backlog)
{
	struct post post;

	while (backlog_take(backlog, &post))
		;
}
