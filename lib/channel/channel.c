/* Opening and closing a channel. */
#include "channel/channel.h"

#include "channel/backlog.h"

#include <inttypes.h>
#include <stdlib.h>

void channel_wake_senders(struct channel_seat *seat)
{
	store(&seat->wake_at, NO_POSITION);
	full_fence(); /* bell:B */
	bell_ring(&seat->seat.bell);
}

static int start_listening(struct shmbus_channel *channel, uint64_t from_sequence)
{
	uint64_t listener = listener_of(channel->ring.self->id, channel->flags & SHMBUS_LOSSY);
	uint64_t start, first = load(&channel->ring.shared->first);
	int rc = ring_listen(&channel->ring, channel->seat, listener, &start);

	if (rc < 0)
		return rc;
	if (from_sequence)
		start = MIN(start, MAX(from_sequence - 1, first));
	channel_move_cursor(channel, start);
	return 0;
}

static int resume_listening(struct shmbus_channel *channel)
{
	uint64_t cursor = load(&channel->seat->cursor), tail;
	int rc = ring_tail(&channel->ring, 0, &tail);

	if (rc == 0 && cursor > tail)
		return fail_damaged("an inbox has been read beyond its tail");
	channel->receiver.cursor = cursor;
	return rc;
}

static bool detach(struct handle *handle, bool closing)
{
	struct shmbus_channel *channel = (struct shmbus_channel *)handle;
	struct sender *sender = &channel->sender;

	source_remove(&channel->source);
	if (channel->seat_stays)
		return true;
	/* The private cursor stays: a cache reads it between calls, while its bus may close. */
	channel_publish_cursor(channel->seat, NO_POSITION);
	if (!closing && (channel->receiver.pinned || sender->reservation.data))
		return false;
	store(&channel->seat->listener, 0);
	block_seal(&sender->small, sender->next);
	block_seal(&sender->large, 0);
	if (channel->used_large_blocks)
		block_trim(&channel->ring);
	seat_leave(&channel->seat->seat);
	return true;
}

static int take_seat(struct shmbus_channel *channel, struct client *self,
		     const struct channel_way *way, uint64_t from_sequence)
{
	struct name_place place;
	int rc = way->find_seat(self, way->key, channel_listens(channel), &place);

	if (rc < 0)
		return rc;
	channel->seat = (struct channel_seat *)place.seat;
	channel->seat_stays = way->seat_listens;
	channel->sender.signature = (union tag){ .sender = self->id }.bits;
	if (!way->seat_listens)
		store(&channel->seat->listener, 0);
	rc = ring_open(self, &place, &channel->ring);
	if (rc == 0 && channel_listens(channel))
		rc = way->seat_listens ? resume_listening(channel)
				       : start_listening(channel, from_sequence);
	if (rc < 0)
		detach(&channel->handle, true);
	return rc;
}

static int read_options(const struct shmbus_channel_options *given,
			struct shmbus_channel_options *options)
{
	int rc = options_copy(options, sizeof(*options), given);

	if (rc < 0)
		return rc;
	if (options->flags & ~(SHMBUS_POST_ONLY | SHMBUS_LOSSY | SHMBUS_OVERRUN) ||
	    options->reserved)
		return fail(-EINVAL, "unknown channel flags in %#x",
			    options->flags | options->reserved);
	if (options->flags & SHMBUS_POST_ONLY && options->flags & SHMBUS_LOSSY)
		return fail(-EINVAL, "SHMBUS_LOSSY is for listeners; a sender that never waits is "
				     "SHMBUS_OVERRUN");
	if (options->spin_ns < 0)
		return fail(-EINVAL, "spin_ns is %" PRId64 "; it cannot be negative",
			    options->spin_ns);
	if (options->from_sequence && !(options->flags & SHMBUS_LOSSY))
		return fail(-EINVAL, "from_sequence needs SHMBUS_LOSSY: earlier posts may be gone");
	return 0;
}

static int configure(struct shmbus_channel *channel, const struct channel_way *way,
		     const struct shmbus_channel_options *options)
{
	struct receiver *receiver = &channel->receiver;

	channel->flags = options->flags;
	channel->spin_adapts = !options->spin_ns;
	channel->spin_span = options->spin_ns ? options->spin_ns : SPIN_SPAN_MAX;
	/* This sends a receive on a post-only handle down the path that refuses it. */
	receiver->unfinished = !channel_listens(channel);
	if (!channel_listens(channel))
		return 0;
	receiver->echoes.next = NO_POSITION;
	receiver->short_sender = UINT32_MAX;
	return way->buffer_grows ? 0 : receiver_make_room(receiver, SMALL_MAX);
}

static void discard(struct shmbus_channel *channel)
{
	backlog_free(&channel->receiver.backlog);
	free(channel->receiver.echoes.positions);
	free(channel->receiver.buffer);
	free(channel);
}

int channel_open_locked(struct shmbus *bus, const struct channel_way *way,
			const struct shmbus_channel_options *given, struct shmbus_channel **opened)
{
	struct shmbus_channel_options options;
	struct shmbus_channel *channel;
	int rc = read_options(given, &options);

	if (rc < 0)
		return rc;
	channel = calloc(1, MAX(way->size, sizeof(*channel)));
	if (!channel)
		return fail_no_memory();
	rc = configure(channel, way, &options);
	if (rc == 0)
		rc = take_seat(channel, &bus->client, way, options.from_sequence);
	if (rc < 0) {
		discard(channel);
		return rc;
	}
	handle_register(&channel->handle, bus, detach);
	*opened = channel;
	return 0;
}

int channel_open(struct shmbus *bus, const struct channel_way *way,
		 const struct shmbus_channel_options *options, struct shmbus_channel **opened)
{
	int rc;

	if (!opened)
		return fail_null("the place for the channel");
	*opened = NULL;
	rc = bus_lock_as_client(bus);
	if (rc < 0)
		return rc;
	rc = channel_open_locked(bus, way, options, opened);
	pthread_mutex_unlock(&bus->mutex);
	return rc;
}

static int find_by_name(struct client *self, const void *name, bool listens,
			struct name_place *place)
{
	int rc = name_validate(name);

	if (rc < 0)
		return rc;
	return listens ? name_open(self, &channel_kind, name, place)
		       : name_open_aside(self, &channel_kind, name, place);
}

int shmbus_channel_open(struct shmbus *bus, const char *name,
			const struct shmbus_channel_options *options,
			struct shmbus_channel **channel)
{
	struct channel_way way = { .find_seat = find_by_name, .key = name, .buffer_grows = true };

	return channel_open(bus, &way, options, channel);
}

void shmbus_channel_close(struct shmbus_channel *channel)
{
	if (!channel)
		return;
	handle_close(&channel->handle);
	discard(channel);
}

static int locate(struct shmbus_channel *channel, struct shmbus_position *position)
{
	uint64_t tail = 0;
	int rc = position ? ring_tail(&channel->ring,
				      MAX(channel->sender.next, channel->receiver.cursor), &tail)
			  : fail_null("the place for the position");

	if (rc == 0)
		*position = (struct shmbus_position){ load(&channel->ring.shared->first) + 1,
						      tail + 1, channel->sender.next };
	return rc;
}

int shmbus_channel_position(struct shmbus_channel *channel, struct shmbus_position *position)
{
	return HANDLE_CALL(channel, 0, locate(channel, position));
}

void shmbus_channel_cancel(struct shmbus_channel *channel)
{
	handle_cancel((struct handle *)channel);
}
