/* Posting: find room for the payload, fill it privately, publish it with one CAS. */
#include "channel/post.h"

#include "channel/budget.h"
#include "client/doorbell.h"

#include <limits.h>
#include <string.h>

/*
 * How far ahead a sender asks for the cache lines that it is about to write. It asks for payload
 * lines twice, because a listener's hardware prefetcher takes the nearer ones back.
 */
#define PAYLOAD_PREFETCH_FAR (2 * KIB)
#define PAYLOAD_PREFETCH_NEAR 256
#define ENTRY_PREFETCH 16

static OUT_OF_LINE int catch_up(struct shmbus_channel *channel, uint64_t position)
{
	int rc = ring_tail(&channel->ring, position, &channel->sender.next);

	if (rc == 0 && channel->sender.next == position)
		return fail_damaged("a ring entry belongs to no lap");
	return rc;
}

static ALWAYS_INLINE void skip_own(struct shmbus_channel *channel, uint64_t position)
{
	if (channel->receiver.cursor == position)
		channel_move_cursor(channel, position + 1);
	else
		echoes_push(&channel->receiver.echoes, position);
}

static OUT_OF_LINE int check_conditions(const struct shmbus_channel *channel, uint64_t position)
{
	if (channel->required_sequence)
		return position + 1 == channel->required_sequence ? 0 : POST_LOST_RACE;
	return client_is_alive(channel->ring.self, channel->recipient)
		       ? 0
		       : client_missing(channel->ring.self, channel->recipient);
}

static OUT_OF_LINE void wake_sleepers(struct channel_entry *shared)
{
	store32(&shared->waker_core, thread_core());
	bell_wake(&shared->posted);
}

static ALWAYS_INLINE int publish(struct shmbus_channel *channel, unsigned kind, uint64_t value,
				 struct patience *patience)
{
	struct channel_entry *shared = channel->ring.shared;
	struct sender *sender = &channel->sender;
	uint64_t position;

	for (;;) {
		struct pair_value old;
		struct pair *entry;
		int rc;

		position = MAX(sender->next, channel->receiver.cursor);
		if (unlikely(channel->recipient | channel->required_sequence) &&
		    (rc = check_conditions(channel, position)) < 0)
			return rc;
		if (unlikely(position >= sender->limit)) {
			/* Or a damaged ring could keep giving a limit below the cursor. */
			sender->next = position;
			rc = pressure_await_entry(channel, patience);
		} else {
			union tag tag = { .kind = kind, .lap = lap_of(position) };

			entry = ring_entry(&channel->ring, position);
			/* A plain load would fetch the line shared, and the CAS then again. */
			prefetch_for_write(entry);
			old = (struct pair_value){ load(&entry->version), load(&entry->value) };
			if (likely((union tag){ old.version }.lap == lap_of(position) - 1 &&
				   pair_cas(entry, old, /* publish:A */
					    (struct pair_value){ tag.bits | sender->signature,
								 value })))
				break;
			rc = catch_up(channel, position);
		}
		if (rc < 0)
			return rc;
	}
	if (bell_is_armed(&shared->posted))
		wake_sleepers(shared);
	if (bell_is_armed(&shared->polled))
		summon_all(channel->ring.self, &shared->polled, &shared->name.seats);
	prefetch_for_write(ring_entry(&channel->ring, position + ENTRY_PREFETCH));
	sender->next = position + 1;
	if (channel_listens(channel))
		skip_own(channel, position);
	return 0;
}

static ALWAYS_INLINE int publish_inline(struct shmbus_channel *channel, const void *data,
					size_t size, struct patience *patience)
{
	uint64_t value = 0;

	if (likely(size == INLINE_MAX))
		memcpy(&value, data, INLINE_MAX);
	else
		for (size_t i = 0; i < size; i++)
			value |= (uint64_t)((const unsigned char *)data)[i] << (CHAR_BIT * i);
	return publish(channel, (unsigned)size, value, patience);
}

static OUT_OF_LINE int find_room_in_new_block(struct shmbus_channel *channel, uint64_t size,
					      struct patience *patience)
{
	struct sender *sender = &channel->sender;
	/* Blocks start small, for the sake of programs that post once, and grow with use. */
	unsigned least = sender->end ? MIN(sender->small.size_class + 1, SMALL_CLASSES - 1) : 0;
	int rc;

	if (size > (channel->has_envelopes ? LARGE_MAX : SHMBUS_MESSAGE_MAX))
		return fail(-EMSGSIZE, "the message is larger than the limit of 16 MiB (%zu bytes)",
			    SHMBUS_MESSAGE_MAX);
	if (size > SMALL_MAX) {
		channel->used_large_blocks = true;
		return budget_take_block(channel, class_for(size, SMALL_CLASSES), size, patience,
					 &sender->large);
	}
	block_seal(&sender->small, sender->next);
	sender->unused = sender->end;
	rc = budget_take_block(channel, class_for(size, least), size, patience, &sender->small);
	if (rc == 0) {
		sender->unused = sender->small.data;
		sender->end = sender->unused + class_size(sender->small.size_class);
	}
	return rc;
}

/* `size` is at least 1. Room that is not published is given back with drop_room(). */
static ALWAYS_INLINE int find_room(struct shmbus_channel *channel, uint64_t size,
				   struct patience *patience, struct room *room)
{
	struct sender *sender = &channel->sender;
	uint64_t padding = -(uintptr_t)sender->unused & (payload_alignment(size) - 1);

	if (unlikely(size > SMALL_MAX ||
		     padding + size > (uintptr_t)sender->end - (uintptr_t)sender->unused)) {
		int rc = find_room_in_new_block(channel, size, patience);

		if (rc < 0)
			return rc;
		if (size > SMALL_MAX) {
			*room = (struct room){ sender->large.data, size, &sender->large };
			return 0;
		}
		padding = 0;
	}
	*room = (struct room){ sender->unused + padding, size, &sender->small };
	prefetch_for_write(room->data + PAYLOAD_PREFETCH_FAR);
	prefetch_for_write(room->data + PAYLOAD_PREFETCH_NEAR);
	return 0;
}

static void drop_room(struct shmbus_channel *channel)
{
	block_seal(&channel->sender.large, 0);
}

static ALWAYS_INLINE int publish_room(struct shmbus_channel *channel, unsigned kind,
				      struct room room, struct patience *patience)
{
	struct sender *sender = &channel->sender;
	union location location = {
		.size = room.size,
		.size_class = room.block->size_class,
		.offset =
			segment_offset(&channel->ring.self->segment, room.data) / PAYLOAD_ALIGNMENT,
	};
	int rc = publish(channel, kind, location.bits, patience);

	if (unlikely(rc < 0))
		return rc;
	if (likely(room.block == &sender->small))
		sender->unused = room.data + room.size;
	else
		block_seal(&sender->large, sender->next);
	return 0;
}

static int reservation_stands(void)
{
	return fail_literal(-EBUSY, "the handle has a reservation; commit or abandon it first");
}

static ALWAYS_INLINE int post(struct shmbus_channel *channel, unsigned format, const void *data,
			      size_t size, int64_t timeout)
{
	struct patience patience = { .deadline.timeout = timeout };
	struct room room;
	int rc;

	if (unlikely(channel->sender.reservation.data))
		return reservation_stands();
	if (unlikely(!data && size))
		return fail_null("the message");
	if (size <= INLINE_MAX && format == SHMBUS_PLAIN)
		return publish_inline(channel, data, size, &patience);
	rc = find_room(channel, MAX(size, 1), &patience, &room);
	if (unlikely(rc < 0))
		return rc;
	room.size = size;
	if (size)
		memcpy(room.data, data, size);
	rc = publish_room(channel, format ? KIND_FORMATTED + format : KIND_STORED, room, &patience);
	if (unlikely(rc < 0))
		drop_room(channel);
	return rc;
}

static int post_gap(struct shmbus_channel *channel, uint64_t lost, int64_t timeout)
{
	struct patience patience = { .deadline.timeout = timeout };

	if (!lost || channel->recipient)
		return fail_literal(-EINVAL, "a gap needs a named channel, and a count above 0");
	return channel->sender.reservation.data ? reservation_stands()
						: publish(channel, KIND_GAP, lost, &patience);
}

static int measure_batch(const struct shmbus_payload *messages, size_t count, uint64_t *size)
{
	if (!messages)
		return fail_null("the batch");
	*size = 0;
	/* find_room() refuses whatever is over the limit. */
	for (size_t i = 0; i < count && *size <= SHMBUS_MESSAGE_MAX; i++) {
		if (!messages[i].data && messages[i].size)
			return fail_null("a message of the batch");
		*size +=
			BATCH_UNIT + roundup(MIN(messages[i].size, SHMBUS_MESSAGE_MAX), BATCH_UNIT);
	}
	return 0;
}

static int post_batch(struct shmbus_channel *channel, const struct shmbus_payload *messages,
		      size_t count, int64_t timeout)
{
	struct patience patience = { .deadline.timeout = timeout };
	struct room room = {};
	uint64_t size = 0;
	char *next;
	int rc;

	if (channel->sender.reservation.data)
		return reservation_stands();
	if (!count)
		return 0;
	rc = measure_batch(messages, count, &size);
	if (rc == 0)
		rc = find_room(channel, size, &patience, &room);
	if (rc != 0)
		return rc;
	next = room.data;
	for (const struct shmbus_payload *message = messages; message < messages + count;
	     message++) {
		prefetch_for_write(next + PAYLOAD_PREFETCH_FAR);
		memcpy(next, &message->size, BATCH_UNIT);
		if (message->size)
			memcpy(next + BATCH_UNIT, message->data, message->size);
		next += BATCH_UNIT + roundup(message->size, BATCH_UNIT);
	}
	rc = publish_room(channel, KIND_BATCH, room, &patience);
	if (rc < 0)
		drop_room(channel);
	return rc;
}

int post_reserve(struct shmbus_channel *channel, size_t size, struct patience *patience,
		 char **data)
{
	struct room *reservation = &channel->sender.reservation;
	int rc = reservation->data ? reservation_stands()
				   : find_room(channel, MAX(size, 1), patience, reservation);

	if (rc == 0)
		reservation->size = size;
	*data = rc == 0 ? reservation->data : NULL;
	return rc;
}

static int reserve(struct shmbus_channel *channel, size_t size, int64_t timeout, void **data)
{
	struct patience patience = { .deadline.timeout = timeout };
	char *room;
	int rc;

	if (!data)
		return fail_null("the place for the reservation");
	rc = post_reserve(channel, size, &patience, &room);
	*data = room;
	return rc;
}

int post_abandon(struct shmbus_channel *channel)
{
	drop_room(channel);
	channel->sender.reservation.data = NULL;
	return 0;
}

static int commit(struct shmbus_channel *channel, size_t size, struct patience *patience)
{
	struct room room = channel->sender.reservation;
	int rc;

	if (!room.data)
		return fail_literal(-EINVAL, "the handle has no reservation to commit");
	if (size > room.size)
		return fail(-EINVAL, "cannot commit %zu bytes of a reservation of %zu", size,
			    (size_t)room.size);
	room.size = size;
	rc = size <= INLINE_MAX ? publish_inline(channel, room.data, size, patience)
				: publish_room(channel, KIND_STORED, room, patience);
	return rc < 0 ? rc : post_abandon(channel);
}

int post_commit_at(struct shmbus_channel *channel, size_t size, uint64_t position,
		   struct patience *patience)
{
	int rc;

	channel->sender.next = MAX(channel->sender.next, position);
	channel->required_sequence = position + 1;
	rc = commit(channel, size, patience);
	channel->required_sequence = 0;
	return rc;
}

int shmbus_post(struct shmbus_channel *channel, const void *data, size_t size, int64_t timeout_ns)
{
	return HANDLE_CALL(channel, timeout_ns,
			   post(channel, SHMBUS_PLAIN, data, size, timeout_ns));
}

int shmbus_post_as(struct shmbus_channel *channel, enum shmbus_format format, const void *data,
		   size_t size, int64_t timeout_ns)
{
	int rc = format_validate(format);

	return rc < 0 ? rc
		      : HANDLE_CALL(channel, timeout_ns,
				    post(channel, format, data, size, timeout_ns));
}

int shmbus_post_gap(struct shmbus_channel *channel, uint64_t lost, int64_t timeout_ns)
{
	return HANDLE_CALL(channel, timeout_ns, post_gap(channel, lost, timeout_ns));
}

int shmbus_post_batch(struct shmbus_channel *channel, const struct shmbus_payload *messages,
		      size_t count, int64_t timeout_ns)
{
	return HANDLE_CALL(channel, timeout_ns, post_batch(channel, messages, count, timeout_ns));
}

int shmbus_reserve(struct shmbus_channel *channel, size_t size, int64_t timeout_ns, void **data)
{
	return HANDLE_CALL(channel, timeout_ns, reserve(channel, size, timeout_ns, data));
}

int shmbus_commit(struct shmbus_channel *channel, size_t size, int64_t timeout_ns)
{
	struct patience patience = { .deadline.timeout = timeout_ns };

	return HANDLE_CALL(channel, timeout_ns, commit(channel, size, &patience));
}

void shmbus_abandon(struct shmbus_channel *channel)
{
	(void)HANDLE_CALL(channel, 0, post_abandon(channel));
}
