#include "service/mailbox.h"

#include <string.h>

#define PART_ALIGNMENT 8

static int find_new(struct client *self, const void *, bool, struct name_place *place)
{
	return name_open_nameless(self, &channel_kind, place);
}

int mailbox_make(struct shmbus *bus, struct shmbus_channel **mailbox)
{
	return channel_open(bus, &(struct channel_way){ .find_seat = find_new }, NULL, mailbox);
}

static int find_by_number(struct client *self, const void *number, bool, struct name_place *place)
{
	place->number = *(const uint32_t *)number;
	place->entry = name_entry_at(self, &channel_kind, place->number);
	return place->entry ? name_join_nameless(self, &channel_kind, place) : -EUCLEAN;
}

int mailbox_join(struct shmbus *bus, uint32_t number, struct shmbus_channel **mailbox)
{
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = SHMBUS_POST_ONLY };
	int rc = channel_open(bus,
			      &(struct channel_way){ .find_seat = find_by_number, .key = &number },
			      &options, mailbox);

	if (rc == 0)
		(*mailbox)->has_envelopes = true;
	return rc;
}

int mailbox_post(struct shmbus_channel *mailbox, const struct shmbus_payload *parts, size_t count)
{
	size_t size = 0, offset = 0;
	void *room;
	int rc;

	for (size_t i = 0; i < count; i++)
		size = roundup(size, PART_ALIGNMENT) + parts[i].size;
	rc = shmbus_reserve(mailbox, size, 0, &room);
	if (rc < 0)
		return rc;
	for (size_t i = 0; i < count; offset += roundup(parts[i++].size, PART_ALIGNMENT))
		if (parts[i].size)
			memcpy((char *)room + offset, parts[i].data, parts[i].size);
	rc = shmbus_commit(mailbox, size, 0);
	if (rc < 0)
		shmbus_abandon(mailbox);
	return rc;
}
