#include "channel/read.h"

/* A lapped listener starts this far behind the tail, so that it is not lapped again at once. */
#define RESTART_LAG (RING_SIZE * 3 / 4)

static bool skip_posted_gap(struct shmbus_channel *channel, struct post *gap)
{
	uint64_t position = channel->receiver.cursor;
	struct pair_value entry = pair_load(ring_entry(&channel->ring, position));
	union tag tag = { entry.version };

	if (tag.lap != lap_of(position) || tag.kind != KIND_GAP)
		return false;
	*gap = (struct post){ .position = position,
			      .sender = client_expand_id(channel->ring.self, tag.sender),
			      .lost = entry.value };
	channel_move_cursor(channel, position + 1);
	return true;
}

static int skip_lapped(struct shmbus_channel *channel, struct post *gap)
{
	struct receiver *receiver = &channel->receiver;
	uint64_t from = receiver->cursor, to = load(&channel->ring.shared->released), tail;
	int rc = ring_tail(&channel->ring, from, &tail);

	if (rc < 0)
		return rc;
	if (tail - from > RING_SIZE)
		to = MAX(to, tail - RESTART_LAG);
	if (to <= from || to > tail)
		return fail_damaged("a ring entry belongs to no lap");
	*gap = (struct post){ .position = from,
			      .lost = to - from - echoes_skip_to(&receiver->echoes, to) };
	channel_move_cursor(channel, to);
	return 0;
}

int read_skip_gap(struct shmbus_channel *channel, struct post *gap)
{
	return skip_posted_gap(channel, gap) ? 0 : skip_lapped(channel, gap);
}

bool read_pin(struct shmbus_channel *channel, const struct post *post, enum pin pin)
{
	channel->used_large_blocks = true;
	store(&channel->seat->pins[pin], segment_offset(&channel->ring.self->segment, post->data));
	full_fence(); /* reuse:B */
	if (read_is_intact(channel, post))
		return true;
	read_unpin(channel, pin);
	return false;
}
