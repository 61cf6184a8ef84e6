#include "peer/inbox.h"

#include "channel/backlog.h"
#include "channel/watch.h"
#include "peer/address.h"

#include <stdlib.h>

struct inbox {
	struct bus_part part;
	/* Once its source has been added, it is used only under the loop's mutex. */
	struct shmbus_channel *channel;
	word32 watched;
};

static int take(struct source *source, struct shmbus_event *event)
{
	int rc = channel_take(source, &event->message);

	if (rc == 0)
		event->type = SHMBUS_EVENT_DIRECT;
	return rc == -EOVERFLOW ? fail_damaged("a direct message was overwritten") : rc;
}

static const struct source_kind kind = { .is_due = channel_is_due, .take = take, .streams = true };

static void close_inbox(struct bus_part *part)
{
	shmbus_channel_close(((struct inbox *)part)->channel);
}

static int find_own_seat(struct client *self, const void *, bool, struct name_place *place)
{
	return address_provide(self, self->id, place);
}

static int make_inbox(struct shmbus *bus, struct bus_part **part)
{
	static const struct channel_way way = { .find_seat = find_own_seat, .seat_listens = true };
	struct inbox *inbox = calloc(1, sizeof(*inbox));
	int rc = inbox ? channel_open_locked(bus, &way, NULL, &inbox->channel) : fail_no_memory();

	if (rc < 0) {
		free(inbox);
		return rc;
	}
	inbox->channel->handle.fences_itself = true;
	inbox->part.close = close_inbox;
	channel_prepare_source(inbox->channel, &kind);
	*part = &inbox->part;
	return 0;
}

static int find(struct shmbus *bus, struct inbox **inbox)
{
	struct bus_part *part = NULL;
	int rc = bus_find_part(bus, PART_INBOX, make_inbox, &part);

	*inbox = (struct inbox *)part;
	if (rc < 0 || load32(&(*inbox)->watched))
		return rc;
	rc = source_watch(bus, &(*inbox)->channel->source, NULL);
	if (rc == 0)
		store32(&(*inbox)->watched, true);
	return rc;
}

int inbox_watch(struct shmbus *bus)
{
	struct inbox *inbox;

	return find(bus, &inbox);
}

void inbox_set_aside(struct shmbus *bus)
{
	struct inbox *inbox;
	uint64_t tail;

	if (!address_unread(&bus->client, bus->client.id) || find(bus, &inbox) < 0)
		return;
	loop_lock(inbox->channel->source.loop);
	if (ring_tail(&inbox->channel->ring, 0, &tail) == 0)
		backlog_fill(inbox->channel, tail);
	loop_unlock(inbox->channel->source.loop);
}
