#include "outbox.h"

#include "frame.h"

#define CAPACITY ((size_t)64 * 1024 * 1024)
/* What a parcel costs besides its bytes. */
#define PARCEL_OVERHEAD 256
/* A broker that has taken no frame for this long counts as out. */
#define STALL (250 * G_TIME_SPAN_MILLISECOND)

struct stream {
	struct progress progress;
	/* Its newest parcel, while that is in the queue. */
	struct parcel *last;
};

struct outbox {
	GMutex mutex;
	GCond has_news;
	GCond has_room;
	GQueue parcels;
	GPtrArray *streams;
	size_t cost;
	gint64 flowed_at;
	uint64_t dropped;
	bool is_nudged;
};

struct parcel *parcel_new(struct stream *stream, size_t room)
{
	struct parcel *parcel = g_new0(struct parcel, 1);

	parcel->stream = stream;
	parcel->bytes =
		g_byte_array_set_size(bytes_with_room(FRAME_HEADER_SIZE + room), FRAME_HEADER_SIZE);
	return parcel;
}

void parcel_free(struct parcel *parcel)
{
	g_byte_array_unref(parcel->bytes);
	g_free(parcel);
}

size_t parcel_size(const struct parcel *parcel)
{
	return parcel->bytes->len - FRAME_HEADER_SIZE;
}

struct outbox *outbox_new(void)
{
	struct outbox *outbox = g_new0(struct outbox, 1);

	g_mutex_init(&outbox->mutex);
	g_cond_init(&outbox->has_news);
	g_cond_init(&outbox->has_room);
	outbox->streams = g_ptr_array_new_with_free_func(g_free);
	return outbox;
}

void outbox_free(struct outbox *outbox)
{
	g_queue_clear_full(&outbox->parcels, (GDestroyNotify)parcel_free);
	g_ptr_array_unref(outbox->streams);
	g_cond_clear(&outbox->has_room);
	g_cond_clear(&outbox->has_news);
	g_mutex_clear(&outbox->mutex);
	g_free(outbox);
}

struct stream *outbox_add_stream(struct outbox *outbox, uint64_t position)
{
	struct stream *stream = g_new0(struct stream, 1);

	stream->progress = (struct progress){ position, g_get_monotonic_time() };
	g_mutex_lock(&outbox->mutex);
	g_ptr_array_add(outbox->streams, stream);
	g_mutex_unlock(&outbox->mutex);
	return stream;
}

struct progress outbox_progress(struct outbox *outbox, const struct stream *stream)
{
	struct progress progress;

	g_mutex_lock(&outbox->mutex);
	progress = stream->progress;
	g_mutex_unlock(&outbox->mutex);
	return progress;
}

static struct parcel *remove_oldest(struct outbox *outbox)
{
	struct parcel *parcel = g_queue_pop_head(&outbox->parcels);
	struct stream *stream = parcel->stream;

	outbox->cost -= parcel_size(parcel) + PARCEL_OVERHEAD;
	parcel->start = stream->progress;
	stream->progress =
		(struct progress){ parcel->start.position + parcel->count, parcel->put_at };
	if (stream->last == parcel)
		stream->last = NULL;
	return parcel;
}

static void drop_oldest(struct outbox *outbox)
{
	struct parcel *oldest = remove_oldest(outbox);

	outbox->dropped += parcel_size(oldest) ? oldest->count : 0;
	parcel_free(oldest);
}

static void make_room(struct outbox *outbox, size_t cost)
{
	while (outbox->cost + cost > CAPACITY) {
		gint64 stalled_at = outbox->flowed_at + STALL;

		if (g_get_monotonic_time() < stalled_at)
			g_cond_wait_until(&outbox->has_room, &outbox->mutex, stalled_at);
		else
			drop_oldest(outbox);
	}
}

static bool can_merge(const struct parcel *earlier, const struct parcel *later)
{
	return earlier && parcel_size(earlier) && parcel_size(later) &&
	       parcel_size(earlier) + parcel_size(later) <= PARCEL_TARGET;
}

void outbox_put(struct outbox *outbox, struct parcel *parcel)
{
	struct stream *stream = parcel->stream;
	size_t size = parcel_size(parcel);

	g_mutex_lock(&outbox->mutex);
	make_room(outbox, size + PARCEL_OVERHEAD);
	outbox->cost += size;
	/* Messages share a frame only if they had to wait anyway. */
	if (can_merge(stream->last, parcel)) {
		g_byte_array_append(stream->last->bytes, parcel->bytes->data + FRAME_HEADER_SIZE,
				    (guint)size);
		stream->last->count += parcel->count;
		parcel_free(parcel);
	} else {
		outbox->cost += PARCEL_OVERHEAD;
		stream->last = parcel;
		g_queue_push_tail(&outbox->parcels, parcel);
		g_cond_signal(&outbox->has_news);
	}
	stream->last->put_at = g_get_monotonic_time();
	g_mutex_unlock(&outbox->mutex);
}

bool outbox_await(struct outbox *outbox, gint64 deadline)
{
	bool was_nudged;

	g_mutex_lock(&outbox->mutex);
	while (!outbox->parcels.length && !outbox->is_nudged &&
	       g_cond_wait_until(&outbox->has_news, &outbox->mutex, deadline))
		;
	was_nudged = outbox->is_nudged;
	outbox->is_nudged = false;
	g_mutex_unlock(&outbox->mutex);
	return was_nudged;
}

void outbox_nudge(struct outbox *outbox)
{
	g_mutex_lock(&outbox->mutex);
	outbox->is_nudged = true;
	g_cond_signal(&outbox->has_news);
	g_mutex_unlock(&outbox->mutex);
}

struct parcel *outbox_take(struct outbox *outbox)
{
	struct parcel *parcel = NULL;

	g_mutex_lock(&outbox->mutex);
	if (outbox->parcels.length) {
		parcel = remove_oldest(outbox);
		outbox->flowed_at = g_get_monotonic_time();
		g_cond_broadcast(&outbox->has_room);
	}
	g_mutex_unlock(&outbox->mutex);
	return parcel;
}

void outbox_note_flow(struct outbox *outbox)
{
	g_mutex_lock(&outbox->mutex);
	outbox->flowed_at = g_get_monotonic_time();
	g_mutex_unlock(&outbox->mutex);
}

void outbox_drop_all(struct outbox *outbox)
{
	g_mutex_lock(&outbox->mutex);
	while (outbox->parcels.length)
		drop_oldest(outbox);
	g_mutex_unlock(&outbox->mutex);
}

uint64_t outbox_count_dropped(struct outbox *outbox)
{
	uint64_t dropped;

	g_mutex_lock(&outbox->mutex);
	dropped = outbox->dropped;
	outbox->dropped = 0;
	g_mutex_unlock(&outbox->mutex);
	return dropped;
}
