#include "outbox.h"

#define OUTBOX_MAX ((size_t)256 * 1024 * 1024)
/* A loop of posts never lets the timer of src/hub.js run, so it tries by itself this often. */
#define POSTS_PER_TRY 256
#define LARGE_POST ((size_t)64 * 1024)
#define DRAIN_PATIENCE_NS INT64_C(1000000000)

struct parcel {
	STAILQ_ENTRY(parcel) link;
	uint32_t size;
	enum shmbus_format format;
	char data[];
};

/* -ENOBUFS passes too, once the event loop has read what this handle set aside. */
static bool means_full(int rc)
{
	return rc == -EAGAIN || rc == -ENOBUFS;
}

static void drop_first(struct outbox *outbox)
{
	struct parcel *parcel = STAILQ_FIRST(&outbox->parcels);

	STAILQ_REMOVE_HEAD(&outbox->parcels, link);
	outbox->bytes -= sizeof(*parcel) + parcel->size;
	free(parcel);
}

static int send_parcels(struct outbox *outbox, struct shmbus_channel *channel, int64_t timeout)
{
	while (outbox->bytes) {
		struct parcel *parcel = STAILQ_FIRST(&outbox->parcels);
		int rc = shmbus_post_as(channel, parcel->format, parcel->data, parcel->size,
					timeout);

		if (rc < 0)
			return rc;
		drop_first(outbox);
	}
	return 0;
}

int outbox_flush(struct outbox *outbox)
{
	int rc = send_parcels(outbox, outbox->channel, 0);

	outbox->posts_since_try = 0;
	return means_full(rc) ? 1 : rc;
}

static int enqueue(struct outbox *outbox, enum shmbus_format format, struct shmbus_payload payload)
{
	struct parcel *parcel = malloc(sizeof(*parcel) + payload.size);

	if (!parcel)
		return fail_memory();
	parcel->size = (uint32_t)payload.size;
	parcel->format = format;
	if (payload.size)
		memcpy(parcel->data, payload.data, payload.size);
	STAILQ_INSERT_TAIL(&outbox->parcels, parcel, link);
	outbox->bytes += sizeof(*parcel) + payload.size;
	return 1;
}

int outbox_post(struct outbox *outbox, enum shmbus_format format, struct shmbus_payload payload)
{
	size_t allowed = OUTBOX_MAX - sizeof(struct parcel) - payload.size;
	int rc = outbox->bytes != 0;

	if (payload.size > SHMBUS_MESSAGE_MAX)
		return shmbus_fail(-EMSGSIZE, "the message is larger than the limit of 16 MiB");
	if (rc && (++outbox->posts_since_try == POSTS_PER_TRY || payload.size >= LARGE_POST ||
		   outbox->bytes > allowed))
		rc = outbox_flush(outbox);
	if (rc == 0) {
		rc = shmbus_post_as(outbox->channel, format, payload.data, payload.size, 0);
		rc = means_full(rc) ? 1 : rc;
	}
	if (rc != 1)
		return rc;
	/* The flush above has left the text that names the listener. */
	if (outbox->bytes > allowed)
		return shmbus_fail(-ENOBUFS, "256 MiB of posts are already queued: %s",
				   shmbus_last_error());
	return enqueue(outbox, format, payload);
}

void outbox_drain(struct outbox *outbox)
{
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = SHMBUS_POST_ONLY | SHMBUS_OVERRUN };
	struct shmbus_channel *overrunning;
	uint64_t lost = 0;

	if (send_parcels(outbox, outbox->channel, DRAIN_PATIENCE_NS) == 0)
		return;
	if (shmbus_channel_open(outbox->bus, outbox->name.text, &options, &overrunning) < 0)
		overrunning = NULL;
	send_parcels(outbox, overrunning, 0);
	for (; outbox->bytes; lost++)
		drop_first(outbox);
	if (lost)
		shmbus_post_gap(overrunning, lost, 0);
	shmbus_channel_close(overrunning);
}
