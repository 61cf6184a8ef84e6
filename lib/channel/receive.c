/* Delivering messages, and waiting for them. */
#include "channel/backlog.h"
#include "channel/read.h"
#include "client/sleep.h"
#include "os/spin.h"

#include <inttypes.h>
#include <stdlib.h>

/*
 * A listener that has caught up with a streaming sender and polls at once takes the entry's cache
 * line away from it for every message, and both slow down severalfold. So it first stands back.
 * That time doubles while posts keep coming faster than one per STAND_BACK_PER_POST, and otherwise
 * falls to nothing: an exchange of single messages never waits, and a burst hardly does.
 */
#define STAND_BACK_PER_POST 100
#define STAND_BACK_FIRST 250
#define STAND_BACK_MAX (16 * MICROSECOND)

/* A listener that has taken this many posts without a wait may then yield this often. */
#define STREAM_STREAK 256
#define STREAM_YIELDS 32

static ALWAYS_INLINE void describe(struct shmbus_message *message, const struct post *post)
{
	*message = (struct shmbus_message){ .data = post->data,
					    .size = post->size,
					    .sequence = post->position + 1,
					    .sender = post->sender,
					    .lost = post->lost,
					    .format = post->format };
}

static OUT_OF_LINE int deliver_gap(const struct post *gap, struct shmbus_message *message)
{
	describe(message, gap);
	if (gap->sender)
		return fail(-EOVERFLOW, "a relay lost %" PRIu64 " or more posts", gap->lost);
	return fail(-EOVERFLOW, "this listener fell behind and missed %" PRIu64 " posts",
		    gap->lost);
}

static ALWAYS_INLINE int deliver_from_batch(struct receiver *receiver,
					    struct shmbus_message *message)
{
	struct post *batch = &receiver->batch;
	uint64_t size = UINT64_MAX, taken;

	if (likely(batch->size >= BATCH_UNIT))
		memcpy(&size, batch->data, sizeof(size));
	taken = BATCH_UNIT + roundup(size, BATCH_UNIT);
	if (unlikely(size > batch->size || taken > batch->size)) {
		batch->size = 0;
		return fail_damaged("a message runs past the end of its batch");
	}
	describe(message, batch);
	message->data = batch->data + BATCH_UNIT;
	message->size = size;
	message->index = receiver->batch_index++;
	batch->data += taken;
	batch->size -= (uint32_t)taken;
	return 0;
}

static ALWAYS_INLINE int deliver(struct receiver *receiver, const struct post *post,
				 struct shmbus_message *message)
{
	if (likely(!post->batch)) {
		describe(message, post);
		return 0;
	}
	receiver->batch = *post;
	receiver->batch_index = 0;
	receiver->unfinished = true;
	return deliver_from_batch(receiver, message);
}

int receiver_make_room(struct receiver *receiver, uint32_t size)
{
	uint32_t capacity = (uint32_t)class_size(class_for(size, 0));
	char *buffer = aligned_alloc(CACHE_LINE, capacity);

	if (!buffer)
		return fail_no_memory();
	free(receiver->buffer);
	receiver->buffer = buffer;
	receiver->too_long = capacity + 1;
	return 0;
}

/* Put the payload where it stays whole until the next receive. -EOVERFLOW if it is too late. */
static ALWAYS_INLINE int secure(struct shmbus_channel *channel, struct post *post)
{
	struct receiver *receiver = &channel->receiver;

	if (read_is_inline(channel, post)) {
		receiver->delivered = receiver->peeked;
		post->data = (const char *)&receiver->delivered;
		return 0;
	}
	if (unlikely(post->large)) {
		struct post copy = *post; /* lets the caller's stay in registers */

		receiver->pinned = read_pin(channel, &copy, PIN_DELIVERED);
		receiver->unfinished = true;
		return receiver->pinned ? 0 : -EOVERFLOW;
	}
	if (unlikely(post->size >= receiver->too_long) &&
	    receiver_make_room(receiver, post->size) < 0)
		return -ENOMEM;
	post->data = copy_unstable(receiver->buffer, post->data, post->size);
	return likely(read_is_intact(channel, post)) ? 0 : -EOVERFLOW;
}

/* Returns as read_peek() does, or -ENOMEM. An error leaves the cursor on the post. */
static ALWAYS_INLINE int take_from_ring(struct shmbus_channel *channel,
					struct shmbus_message *message)
{
	struct post post;
	int rc = read_peek(channel, &post);

	if (likely(rc == 0))
		rc = secure(channel, &post);
	if (unlikely(rc < 0))
		return rc;
	channel_move_cursor(channel, post.position + 1);
	channel->receiver.streak++;
	return deliver(&channel->receiver, &post, message);
}

/* Let go of what the last receive lent, and deliver from the backlog. -EAGAIN if it is empty. */
static OUT_OF_LINE int take_set_aside(struct shmbus_channel *channel,
				      struct shmbus_message *message)
{
	struct receiver *receiver = &channel->receiver;
	struct post post;

	if (!channel_listens(channel))
		return fail_post_only();
	if (receiver->pinned)
		read_unpin(channel, PIN_DELIVERED);
	receiver->pinned = false;
	receiver->unfinished = backlog_take(&receiver->backlog, &post);
	if (!receiver->unfinished)
		return -EAGAIN;
	return post.lost ? deliver_gap(&post, message) : deliver(receiver, &post, message);
}

static void stand_back(struct receiver *receiver, int64_t limit)
{
	int64_t earned = ((int64_t)receiver->streak - STREAK_BY_CHANCE) * STAND_BACK_PER_POST;
	int64_t doubled = MIN(2 * receiver->stood_back + STAND_BACK_FIRST, STAND_BACK_MAX);

	receiver->streak = 0;
	receiver->stood_back = MAX(MIN(MIN(earned, doubled), limit), 0);
	if (receiver->stood_back)
		spin_for(receiver->stood_back);
}

static void yield_to_stream(struct shmbus_channel *channel, int64_t timeout)
{
	struct receiver *receiver = &channel->receiver;

	if (receiver->streak >= STREAM_STREAK && channel->spin_adapts)
		receiver->yields_left = STREAM_YIELDS;
	while (receiver->yields_left && timeout > YIELD_SLOW) {
		receiver->yields_left =
			yield_core(&channel->yielder) ? receiver->yields_left - 1 : 0;
		if (channel_has_arrived(channel))
			return;
	}
}

static bool spin_for_post(struct shmbus_channel *channel, int64_t timeout)
{
	struct spin spin = { .span = MIN(channel_spin_span(channel), timeout) };

	yield_to_stream(channel, timeout);
	stand_back(&channel->receiver, spin.span);
	if (channel_has_arrived(channel))
		return true;
	channel->receiver.stood_back = 0;
	while (!channel_has_arrived(channel))
		if (handle_is_interrupted(&channel->handle) || !spin_turn(&spin))
			return false;
	return true;
}

static int await_post(struct shmbus_channel *channel, struct deadline *deadline)
{
	int64_t began;

	deadline_end(deadline);
	if (spin_for_post(channel, deadline->timeout))
		return 0;
	for (began = clock_now(); !channel_has_arrived(channel);) {
		int rc = handle_may_wait(&channel->handle, deadline);
		struct watch posted;

		if (rc < 0)
			return rc;
		posted = bell_arm(&channel->ring.shared->posted);
		if (!channel_has_arrived(channel))
			handle_sleep(&channel->handle, posted, 0,
				     deadline_step(deadline, BACKSTOP));
	}
	channel_adapt_spin(channel, clock_now() - began);
	return 0;
}

/* `rc` is what the ring has just given. */
static OUT_OF_LINE int receive_slowly(struct shmbus_channel *channel,
				      struct shmbus_message *message, int64_t timeout, int rc)
{
	struct deadline deadline = { .timeout = timeout };
	struct post gap;

	while (rc == -EAGAIN || rc == -EOVERFLOW) {
		if (rc == -EOVERFLOW) {
			rc = read_skip_gap(channel, &gap);
			if (rc == 0 && gap.lost)
				return deliver_gap(&gap, message);
		} else if (timeout) {
			rc = await_post(channel, &deadline);
		} else {
			return fail_literal(rc, "no message is waiting");
		}
		if (rc == 0)
			rc = take_from_ring(channel, message);
	}
	return rc == -ETIMEDOUT ? fail_literal(rc, "no message arrived in time") : rc;
}

static ALWAYS_INLINE int receive(struct shmbus_channel *channel, struct shmbus_message *message,
				 int64_t timeout)
{
	struct receiver *receiver = &channel->receiver;
	int rc;

	if (unlikely(!message))
		return fail_null("the place for the message");
	if (unlikely(receiver->unfinished)) {
		rc = take_set_aside(channel, message);
		if (rc != -EAGAIN)
			return rc;
	}
	rc = take_from_ring(channel, message);
	return likely(rc == 0) ? 0 : receive_slowly(channel, message, timeout, rc);
}

static OUT_OF_LINE int receive_next_post(struct shmbus_channel *channel,
					 struct shmbus_message *message, int64_t timeout)
{
	return HANDLE_CALL(channel, timeout, receive(channel, message, timeout));
}

int shmbus_receive(struct shmbus_channel *channel, struct shmbus_message *message,
		   int64_t timeout_ns)
{
	/* Apart from the rest, so that the next message of a batch costs no stack frame. */
	if (channel && message && channel->receiver.batch.size)
		return HANDLE_CALL(channel, timeout_ns,
				   deliver_from_batch(&channel->receiver, message));
	return receive_next_post(channel, message, timeout_ns);
}
