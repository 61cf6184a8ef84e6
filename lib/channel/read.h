/* Reading the post at a listener's cursor, for delivery or to set it aside. */
#ifndef CHANNEL_READ_H
#define CHANNEL_READ_H

#include "channel/channel.h"

#include <string.h>

/* Move the cursor past what can no longer be read. gap->lost is 0 if that was all its own. */
int read_skip_gap(struct shmbus_channel *channel, struct post *gap);

/*
 * Describe the next post of another handle, leaving the cursor on it. Unless it is inline, its
 * data is in the segment and may be changing. -EAGAIN if there is none, -EOVERFLOW at a gap.
 */
static ALWAYS_INLINE int read_peek(struct shmbus_channel *channel, struct post *post)
{
	struct receiver *receiver = &channel->receiver;
	struct pair_value entry;
	union location location;
	union tag tag;

	while (unlikely(receiver->cursor == receiver->echoes.next)) {
		echoes_pop(&receiver->echoes);
		channel_move_cursor(channel, receiver->cursor + 1);
	}
	entry = pair_load(ring_entry(&channel->ring, receiver->cursor)); /* publish:B */
	tag.bits = entry.version;
	if (unlikely(tag.lap != lap_of(receiver->cursor)))
		return tag.lap == lap_of(receiver->cursor) - 1 ? -EAGAIN : -EOVERFLOW;
	if (unlikely(tag.sender != receiver->short_sender)) {
		receiver->short_sender = tag.sender;
		receiver->sender = client_expand_id(channel->ring.self, tag.sender);
	}
	*post = (struct post){ .position = receiver->cursor, .sender = receiver->sender };
	if (tag.kind <= INLINE_MAX) {
		receiver->peeked = entry.value;
		post->data = (const char *)&receiver->peeked;
		post->size = tag.kind;
		return 0;
	}
	if (unlikely(tag.kind != KIND_STORED)) {
		if (tag.kind == KIND_GAP)
			return -EOVERFLOW;
		post->batch = tag.kind == KIND_BATCH;
		post->format = post->batch ? SHMBUS_PLAIN : tag.kind - KIND_FORMATTED;
	}
	location.bits = entry.value;
	post->size = location.size;
	post->large = class_is_large(location.size_class);
	if (unlikely(post->size > (post->large ? LARGE_MAX : SMALL_MAX)))
		return fail_damaged("a message is too long for its block");
	post->data = segment_at(&channel->ring.self->segment,
				(uint64_t)location.offset * PAYLOAD_ALIGNMENT, post->size, 1);
	return post->data ? 0 : -EUCLEAN;
}

static inline bool read_is_inline(const struct shmbus_channel *channel, const struct post *post)
{
	return post->data == (const char *)&channel->receiver.peeked;
}

/* Whether a stored payload is still what was posted. */
static inline bool read_is_intact(const struct shmbus_channel *channel, const struct post *post)
{
	load_fence();
	return load(&channel->ring.shared->released) <= post->position; /* reuse:B */
}

/* Keep a large payload from being reused. False, and no pin, if it is too late. */
bool read_pin(struct shmbus_channel *channel, const struct post *post, enum pin pin);

static inline void read_unpin(struct shmbus_channel *channel, enum pin pin)
{
	store(&channel->seat->pins[pin], 0);
}

#endif
