#include "collector.h"

#include "cli.h"
#include "frame.h"
#include "stop.h"

#include <errno.h>
#include <stdatomic.h>

struct collector {
	const struct relay *relay;
	struct outbox *outbox;
	struct stream *stream;
	/* Being filled, or NULL. */
	struct parcel *parcel;
	atomic_bool is_stopping;
	GThread *thread;
};

static void seal(struct collector *collector)
{
	struct parcel *parcel = g_steal_pointer(&collector->parcel);

	if (parcel && relay_is_elected(collector->relay))
		outbox_put(collector->outbox, parcel);
	else if (parcel)
		parcel_free(parcel);
}

static void add_loss(struct collector *collector, uint64_t lost)
{
	seal(collector);
	collector->parcel = parcel_new(collector->stream, 0);
	/* Anyone can post a gap of any size, which must not make the position wrap. */
	collector->parcel->count = MIN(lost, UINT32_MAX);
	seal(collector);
}

static void add_message(struct collector *collector, const struct shmbus_message *message)
{
	/* A batch stays in one parcel, so that all of it arrives or none. */
	if (collector->parcel && !message->index &&
	    parcel_size(collector->parcel) + message->size > PARCEL_TARGET)
		seal(collector);
	if (!collector->parcel)
		collector->parcel =
			parcel_new(collector->stream, RECORD_HEADER_SIZE + message->size);
	record_append(collector->parcel->bytes, message);
	collector->parcel->count++;
}

/* Until there is nothing more before the sequence `end`, or a stop is first noticed. */
static int collect_until(struct collector *collector, uint64_t end)
{
	uint64_t self = shmbus_client_id(collector->relay->bus);
	bool is_last_round = end != UINT64_MAX;

	while (is_last_round || !collector->is_stopping) {
		struct shmbus_message message;
		int rc = shmbus_receive(collector->relay->listener, &message,
					collector->parcel || is_last_round ? 0 : SHMBUS_FOREVER);

		if (rc == -EAGAIN && !is_last_round) {
			seal(collector);
			continue;
		}
		if (rc < 0 && rc != -EOVERFLOW)
			return rc == -EAGAIN || rc == -ECANCELED ? 0 : rc;
		if (message.sequence >= end)
			break;
		/* What this process posted came from the broker. Leaving it out prevents loops. */
		if (message.sender == self)
			continue;
		if (message.lost)
			add_loss(collector, message.lost);
		else
			add_message(collector, &message);
	}
	return 0;
}

static void *collect(void *argument)
{
	struct collector *collector = argument;
	struct shmbus_position position;
	int rc = collect_until(collector, UINT64_MAX);

	if (rc == 0)
		rc = shmbus_channel_position(collector->relay->listener, &position);
	if (rc == 0)
		rc = collect_until(collector, position.next_sequence);
	if (rc < 0)
		stop_request(conclude(rc));
	seal(collector);
	return NULL;
}

struct collector *collector_start(const struct relay *relay, struct outbox *outbox,
				  struct stream *stream)
{
	struct collector *collector = g_new0(struct collector, 1);

	collector->relay = relay;
	collector->outbox = outbox;
	collector->stream = stream;
	collector->thread = g_thread_new("bridge-collect", collect, collector);
	return collector;
}

void collector_stop(struct collector *collector)
{
	collector->is_stopping = true;
	shmbus_channel_cancel(collector->relay->listener);
	g_thread_join(collector->thread);
	g_free(collector);
}
