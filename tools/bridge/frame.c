#include "frame.h"

#define MAGIC "shmbus"
#define VERSION 1

#define RECORD_SIZE_MASK 0x01ffffffu
#define RECORD_FORMAT_SHIFT 25
#define RECORD_CONTINUES_BATCH 0x80000000u

/* Big-endian. */
struct header {
	char magic[sizeof(MAGIC) - 1];
	uint16_t version;
	uint64_t origin;
	uint64_t term;
	uint64_t position;
	uint64_t age;
	uint32_t parcel_size;
	uint32_t offset;
};
G_STATIC_ASSERT(sizeof(struct header) == FRAME_HEADER_SIZE);

void frame_write_header(const struct frame *frame, void *place)
{
	struct header header = { .version = GUINT16_TO_BE(VERSION),
				 .origin = GUINT64_TO_BE(frame->origin),
				 .term = GUINT64_TO_BE(frame->term),
				 .position = GUINT64_TO_BE(frame->position),
				 .age = GUINT64_TO_BE(frame->age),
				 .parcel_size = GUINT32_TO_BE(frame->parcel_size),
				 .offset = GUINT32_TO_BE(frame->offset) };

	memcpy(header.magic, MAGIC, sizeof(header.magic));
	memcpy(place, &header, sizeof(header));
}

enum frame_verdict frame_read(const void *data, size_t size, struct frame *frame)
{
	struct header header = {};

	if (size < offsetof(struct header, origin))
		return FRAME_FOREIGN;
	memcpy(&header, data, MIN(size, sizeof(header)));
	/* No version has a first byte but 0, which tells a frame from text that begins alike. */
	if (memcmp(&header, MAGIC, sizeof(MAGIC)) != 0)
		return FRAME_FOREIGN;
	if (GUINT16_FROM_BE(header.version) != VERSION)
		return FRAME_OTHER_VERSION;
	if (size < sizeof(header))
		return FRAME_MALFORMED;
	*frame = (struct frame){ .origin = GUINT64_FROM_BE(header.origin),
				 .term = GUINT64_FROM_BE(header.term),
				 .position = GUINT64_FROM_BE(header.position),
				 .age = GUINT64_FROM_BE(header.age),
				 .parcel_size = GUINT32_FROM_BE(header.parcel_size),
				 .offset = GUINT32_FROM_BE(header.offset),
				 .slice = { (const char *)data + sizeof(header),
					    size - sizeof(header) } };
	if (frame->parcel_size > PARCEL_MAX || (frame->parcel_size && !frame->slice.size) ||
	    frame->offset + frame->slice.size > frame->parcel_size)
		return FRAME_MALFORMED;
	return FRAME_SOUND;
}

GByteArray *bytes_with_room(size_t room)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the array takes it. */
	return g_byte_array_set_size(g_byte_array_new_take(g_malloc(room), room), 0);
}

void record_append(GByteArray *parcel, const struct shmbus_message *message)
{
	uint32_t word = (uint32_t)message->size | message->format << RECORD_FORMAT_SHIFT |
			(message->index ? RECORD_CONTINUES_BATCH : 0);
	guint start = parcel->len;

	word = GUINT32_TO_BE(word);
	g_byte_array_set_size(parcel, (guint)(start + sizeof(word) + message->size));
	memcpy(parcel->data + start, &word, sizeof(word));
	memcpy(parcel->data + start + sizeof(word), message->data, message->size);
}

bool record_take(struct shmbus_payload *rest, struct record *record)
{
	uint32_t word, size, format;

	if (rest->size < sizeof(word))
		return false;
	memcpy(&word, rest->data, sizeof(word));
	word = GUINT32_FROM_BE(word);
	size = word & RECORD_SIZE_MASK;
	format = (word & ~RECORD_CONTINUES_BATCH) >> RECORD_FORMAT_SHIFT;
	if (size > MIN(rest->size - sizeof(word), SHMBUS_MESSAGE_MAX) || format > SHMBUS_CLONE)
		return false;
	*record = (struct record){ { (const char *)rest->data + sizeof(word), size },
				   format,
				   word & RECORD_CONTINUES_BATCH };
	rest->data = (const char *)record->payload.data + size;
	rest->size -= sizeof(word) + size;
	return true;
}

uint64_t records_count(struct shmbus_payload parcel)
{
	struct record record;
	uint64_t count = 0;

	while (record_take(&parcel, &record))
		count++;
	return parcel.size ? 0 : count;
}
