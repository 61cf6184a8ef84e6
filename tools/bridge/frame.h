/*
 * What travels on a subject; docs/bridge.md has the layout. A parcel is a run of records, one for
 * each message. A frame is a header and a slice of one parcel, or for a heartbeat, of none.
 */
#ifndef BRIDGE_FRAME_H
#define BRIDGE_FRAME_H

#include <glib.h>
#include <shmbus.h>

#define FRAME_HEADER_SIZE 48
/*
 * A parcel is larger than this only for the sake of its last message or batch. Larger frames
 * cost a broker more for each byte, and packing them would copy large messages for nothing.
 */
#define PARCEL_TARGET ((size_t)16 * 1024)
#define PARCEL_MAX (SHMBUS_MESSAGE_MAX + PARCEL_TARGET)
/* A bridge sends a frame on each of its subjects at least this often. In microseconds. */
#define HEARTBEAT_INTERVAL G_TIME_SPAN_SECOND

struct frame {
	/* The sending bus, and the token of its bridge's lock on the channel. */
	uint64_t origin;
	uint64_t term;
	/* How many messages of the term precede the parcel, the lost ones included. */
	uint64_t position;
	/* The last of those was posted at least this many microseconds ago. */
	uint64_t age;
	uint32_t parcel_size;
	uint32_t offset;
	struct shmbus_payload slice;
};

enum frame_verdict { FRAME_SOUND, FRAME_FOREIGN, FRAME_OTHER_VERSION, FRAME_MALFORMED };

/* Fills FRAME_HEADER_SIZE bytes. */
void frame_write_header(const struct frame *frame, void *place);

enum frame_verdict frame_read(const void *data, size_t size, struct frame *frame);

/* Empty, with exactly that much room. GLib would round it up to a power of two. */
GByteArray *bytes_with_room(size_t room);

#define RECORD_HEADER_SIZE sizeof(uint32_t)

struct record {
	struct shmbus_payload payload;
	enum shmbus_format format;
	/* It was posted in one batch with the record before it. */
	bool continues_batch;
};

void record_append(GByteArray *parcel, const struct shmbus_message *message);

/* Take the first record off `rest`. False if that is empty or does not start with one. */
bool record_take(struct shmbus_payload *rest, struct record *record);

/* 0 unless all of the parcel is records. */
uint64_t records_count(struct shmbus_payload parcel);

#endif
