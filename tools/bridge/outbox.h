/*
 * The bounded queue between the channels and the broker, safe from any thread.
 *
 * Each channel's parcels form a stream, whose position counts the messages that have left the
 * queue, whether sent or dropped. So any loss shows elsewhere as a jump in the position.
 */
#ifndef BRIDGE_OUTBOX_H
#define BRIDGE_OUTBOX_H

#include <glib.h>
#include <stdint.h>

struct outbox;
struct stream;

struct progress {
	uint64_t position;
	/* The monotonic time by which the message before that position had been posted. */
	gint64 time;
};

struct parcel {
	struct stream *stream;
	/* Room for a frame's header, and then the records. With none, it stands for a loss. */
	GByteArray *bytes;
	/* The messages in it, or those lost. */
	uint64_t count;
	/* The rest is set by the outbox. */
	struct progress start;
	gint64 put_at;
};

/* It can grow beyond `room` bytes of records. */
struct parcel *parcel_new(struct stream *stream, size_t room);
void parcel_free(struct parcel *parcel);

/* Of its records. */
size_t parcel_size(const struct parcel *parcel);

struct outbox *outbox_new(void);
void outbox_free(struct outbox *outbox);

/* It lasts as long as the outbox. */
struct stream *outbox_add_stream(struct outbox *outbox, uint64_t position);
struct progress outbox_progress(struct outbox *outbox, const struct stream *stream);

/*
 * Takes the parcel. If the queue is full, this waits only while the broker is taking frames, and
 * otherwise drops the oldest.
 */
void outbox_put(struct outbox *outbox, struct parcel *parcel);

/* Wait for a parcel, a nudge or the monotonic time `deadline`. True after a nudge. */
bool outbox_await(struct outbox *outbox, gint64 deadline);
void outbox_nudge(struct outbox *outbox);

/* NULL if there is none. */
struct parcel *outbox_take(struct outbox *outbox);

/* The broker has just taken a frame. */
void outbox_note_flow(struct outbox *outbox);

void outbox_drop_all(struct outbox *outbox);

/* How many messages it has dropped since the last call. */
uint64_t outbox_count_dropped(struct outbox *outbox);

#endif
