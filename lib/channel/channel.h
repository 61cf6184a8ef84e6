/* A channel handle: everything about a channel that is private to one user of it. */
#ifndef CHANNEL_CHANNEL_H
#define CHANNEL_CHANNEL_H

#include "channel/block.h"
#include "channel/echo.h"
#include "client/handle.h"
#include "loop/source.h"
#include "os/thread.h"
#include "os/yield.h"

#include <shmbus/channel.h>

/* In a batch, each message is its size in 8 bytes, its bytes, and padding to a multiple of 8. */
#define BATCH_UNIT sizeof(uint64_t)

/* Room for one payload in a block. */
struct room {
	char *data;
	uint64_t size;
	struct block *block;
};

struct sender {
	/* No later than the tail. */
	uint64_t next;
	/* Positions below this overwrite nothing that is still wanted. */
	uint64_t limit;
	/* This client's part of a tag. */
	uint64_t signature;
	/* The block that small payloads are appended to, and what is left of it. */
	struct block small;
	char *unused;
	char *end;
	struct block large;
	/* Its data is NULL unless the user has one. */
	struct room reservation;
	/* After a post was refused for want of room: the listener in its way, and where that one
	 * should be before the next try. */
	struct channel_seat *laggard;
	uint64_t awaited;
};

/* One ring entry, or a gap, as a listener reads it. */
struct post {
	uint64_t position;
	uint64_t sender;
	uint64_t lost;
	const char *data;
	uint32_t size;
	uint8_t format;
	bool batch;
	bool large;
};

/* Posts that were copied out of the ring to let this handle's own post go ahead. */
struct backlog {
	struct set_aside *first;
	struct set_aside *last;
	/* The one that the user is reading. */
	struct set_aside *delivered;
	uint64_t bytes;
};

struct receiver {
	uint64_t cursor;
	/* Whether the next receive has a batch, a backlog or a pin to see to first. */
	bool unfinished;
	bool pinned;
	/* Posts taken since the last wait, and how long that one left the ring alone. */
	uint64_t streak;
	int64_t stood_back;
	unsigned yields_left;
	struct echoes echoes;
	/* The last tag's sender, and its whole id. */
	uint32_t short_sender;
	uint64_t sender;
	/* An inline payload: the one just read from the ring, and the one the user is reading. */
	uint64_t peeked;
	uint64_t delivered;
	/* For the small payload that the user is reading. Sizes below `too_long` fit. */
	char *buffer;
	uint32_t too_long;
	/* What is left of a batch, and the index of its next message. */
	struct post batch;
	uint32_t batch_index;
	struct backlog backlog;
	/* Set before a post is set aside, for threads that ask whether this source is due. */
	word32 holds_posts;
};

struct shmbus_channel {
	struct handle handle;
	struct ring ring;
	struct channel_seat *seat;
	uint32_t flags;
	/* How long the next wait spins, and whether that follows how earlier ones went. */
	int64_t spin_span;
	bool spin_adapts;
	/* Its last sleep was ended by a sender on the same core. */
	bool shares_core;
	struct yielder yielder;
	uint16_t probe_credit;
	bool used_large_blocks;
	bool seat_stays;
	/* Its messages may be as long as LARGE_MAX. */
	bool has_envelopes;
	/* For a handle that posts to an inbox: whose it is, and what to do when it is full. */
	uint64_t recipient;
	void (*before_waiting)(struct shmbus *bus);
	/* The sequence that the post in progress must get, or 0 for any. */
	uint64_t required_sequence;
	struct sender sender;
	struct receiver receiver;
	struct source source;
};

/* How a new handle comes by its seat. */
struct channel_way {
	int (*find_seat)(struct client *self, const void *key, bool listens,
			 struct name_place *place);
	const void *key;
	/* Whether that seat is listening already, and stays until its client ends. */
	bool seat_listens;
	/* Whether a receive may fail for want of memory, so that its buffer can start empty. */
	bool buffer_grows;
	/* Of a larger handle that starts with the channel's, or 0. */
	size_t size;
};

int channel_open(struct shmbus *bus, const struct channel_way *way,
		 const struct shmbus_channel_options *options, struct shmbus_channel **opened);
int channel_open_locked(struct shmbus *bus, const struct channel_way *way,
			const struct shmbus_channel_options *options,
			struct shmbus_channel **opened);

/* Replace the receiver's buffer with one that holds `size` bytes, at most SMALL_MAX. */
[[gnu::cold]] int receiver_make_room(struct receiver *receiver, uint32_t size);

#define fail_post_only() fail_literal(-EBADF, "the handle was opened SHMBUS_POST_ONLY")

static inline int format_validate(unsigned format)
{
	return format <= SHMBUS_CLONE ? 0 : fail(-EINVAL, "there is no format %u", format);
}

static inline bool channel_listens(const struct shmbus_channel *channel)
{
	return !(channel->flags & SHMBUS_POST_ONLY);
}

/* For the handle's own thread: whether the entry at its cursor has been filled. */
static inline bool channel_has_arrived(const struct shmbus_channel *channel)
{
	uint64_t cursor = channel->receiver.cursor;
	union tag tag = { load(&ring_entry(&channel->ring, cursor)->version) };

	return tag.lap != lap_of(cursor) - 1;
}

void channel_wake_senders(struct channel_seat *seat);

/*
 * There is no fence between the store and the load, which would cost more than the rest of a
 * receive. A sender that starts to sleep at that very moment is missed; see pressure.c.
 */
static inline void channel_publish_cursor(struct channel_seat *seat, uint64_t position)
{
	store(&seat->cursor, position); /* pass:A */
	if (unlikely(position >= load(&seat->wake_at)))
		channel_wake_senders(seat);
}

static inline void channel_move_cursor(struct shmbus_channel *channel, uint64_t position)
{
	channel->receiver.cursor = position;
	channel_publish_cursor(channel->seat, position);
}

#define SPIN_SPAN_MIN (2 * MICROSECOND)
#define SPIN_SPAN_MAX (50 * MICROSECOND)

/* A wait longer than this is seldom just the other side's waking, so it counts for less. */
#define WAKING_SPAN_MAX (4 * SPIN_SPAN_MAX)
#define CREDIT_PER_WAKING 16
#define CREDIT_PER_PROBE 256

/*
 * Spinning pays when waits are short, so the span follows them. But two that answer each other can
 * have long waits only because both sleep, so now and then it tries the whole span again.
 */
static inline void channel_adapt_spin(struct shmbus_channel *channel, int64_t slept)
{
	if (!channel->spin_adapts)
		return;
	channel->shares_core = load32(&channel->ring.shared->waker_core) == thread_core();
	if (slept < SPIN_SPAN_MAX)
		channel->spin_span = MIN(channel->spin_span * 2, SPIN_SPAN_MAX);
	else if (channel->spin_span > SPIN_SPAN_MIN)
		channel->spin_span = MAX(channel->spin_span / 2, SPIN_SPAN_MIN);
	else
		channel->probe_credit += slept < WAKING_SPAN_MAX ? CREDIT_PER_WAKING : 1;
	if (channel->probe_credit >= CREDIT_PER_PROBE) {
		channel->probe_credit = 0;
		channel->spin_span = SPIN_SPAN_MAX;
	}
}

/* How long to spin for a post. To spin on the sender's core would only keep it from posting. */
static inline int64_t channel_spin_span(const struct shmbus_channel *channel)
{
	return channel->shares_core ? 0 : channel->spin_span;
}

#endif
