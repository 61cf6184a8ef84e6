#include "origins.h"

#define ORIGINS_MAX 4096
#define SILENCE_MAX (5 * HEARTBEAT_INTERVAL)

struct origin {
	uint64_t id;
	uint64_t term;
	/* Of the next message that is due. */
	uint64_t position;
	GTimeSpan heard_at;
	/* The slices so far of the parcel at that position, or NULL. */
	GByteArray *partial;
};

struct origins {
	GHashTable *by_id;
	gint64 settled_at;
	/* It stands still while frames are being posted, so a slow listener looks like no silence.
	 */
	GTimeSpan clock;
	GTimeSpan next_sweep;
	/* The last parcel that was joined from slices. */
	GByteArray *joined;
};

static void free_origin(void *argument)
{
	struct origin *origin = argument;

	g_clear_pointer(&origin->partial, g_byte_array_unref);
	g_free(origin);
}

struct origins *origins_new(void)
{
	struct origins *origins = g_new0(struct origins, 1);

	origins->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_origin);
	return origins;
}

void origins_free(struct origins *origins)
{
	g_clear_pointer(&origins->joined, g_byte_array_unref);
	g_hash_table_unref(origins->by_id);
	g_free(origins);
}

void origins_settle(struct origins *origins, gint64 time)
{
	origins->settled_at = time;
}

/* A delay on the way makes the earlier messages look younger, which can only add a gap. */
static struct origin *meet(struct origins *origins, const struct frame *frame)
{
	bool past_is_settled =
		origins->settled_at &&
		frame->age > (uint64_t)(g_get_monotonic_time() - origins->settled_at);
	struct origin *origin = g_new(struct origin, 1);

	*origin = (struct origin){ .id = frame->origin,
				   .term = frame->term,
				   .position = past_is_settled ? frame->position : 0 };
	g_hash_table_insert(origins->by_id, &origin->id, origin);
	return origin;
}

static uint64_t skip_to(struct origin *origin, const struct frame *frame)
{
	/* Nobody knows how much of a term's end is missing. */
	uint64_t lost = frame->term == origin->term ? frame->position - origin->position
						    : MAX(frame->position, 1);

	origin->term = frame->term;
	origin->position = frame->position;
	if (lost || !frame->offset)
		g_clear_pointer(&origin->partial, g_byte_array_unref);
	return lost;
}

/* A parcel that lacks a slice is never whole. The next position then shows the loss. */
static struct shmbus_payload join(struct origins *origins, struct origin *origin,
				  const struct frame *frame)
{
	if (frame->slice.size == frame->parcel_size)
		return frame->slice;
	if (!frame->offset)
		origin->partial = bytes_with_room(frame->parcel_size);
	if (!origin->partial || origin->partial->len != frame->offset)
		return (struct shmbus_payload){};
	g_byte_array_append(origin->partial, frame->slice.data, (guint)frame->slice.size);
	if (origin->partial->len < frame->parcel_size)
		return (struct shmbus_payload){};
	origins->joined = g_steal_pointer(&origin->partial);
	return (struct shmbus_payload){ origins->joined->data, origins->joined->len };
}

struct arrival origins_accept(struct origins *origins, const struct frame *frame)
{
	struct origin *origin = g_hash_table_lookup(origins->by_id, &frame->origin);
	struct arrival arrival = { .is_from_newcomer = !origin };
	uint64_t count;

	g_clear_pointer(&origins->joined, g_byte_array_unref);
	if (!origin && g_hash_table_size(origins->by_id) == ORIGINS_MAX)
		return (struct arrival){ .lost = 1, .fault = "it comes from one bus too many" };
	if (!origin)
		origin = meet(origins, frame);
	if (frame->term < origin->term ||
	    (frame->term == origin->term && frame->position < origin->position))
		return arrival;
	origin->heard_at = origins->clock;
	arrival.lost = skip_to(origin, frame);
	arrival.parcel = join(origins, origin, frame);
	count = records_count(arrival.parcel);
	if (arrival.parcel.size && !count)
		return (struct arrival){ .lost = arrival.lost,
					 .fault = "its records are malformed" };
	origin->position += count;
	return arrival;
}

static gboolean is_silent(void *, void *origin, void *origins)
{
	return ((struct origins *)origins)->clock - ((struct origin *)origin)->heard_at >
	       SILENCE_MAX;
}

unsigned origins_wait(struct origins *origins, GTimeSpan waited)
{
	/* No wait is meant to be longer, so the rest is time for which this process was stopped. */
	origins->clock += MIN(waited, HEARTBEAT_INTERVAL);
	if (origins->clock < origins->next_sweep)
		return 0;
	origins->next_sweep = origins->clock + HEARTBEAT_INTERVAL / 4;
	g_clear_pointer(&origins->joined, g_byte_array_unref);
	return g_hash_table_foreach_remove(origins->by_id, is_silent, origins);
}
