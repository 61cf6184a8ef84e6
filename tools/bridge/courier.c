#include "courier.h"

#include "cli.h"
#include "origins.h"
#include "stop.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>

#define FRAME_WAIT_MS 500
/* How often a wait for a slow listener looks whether it is to stop. */
#define POST_WAIT (100 * NS_PER_MILLISECOND)
/* How often each may be reported. */
#define LOSS_INTERVAL G_TIME_SPAN_SECOND
#define REFUSAL_INTERVAL (10 * G_TIME_SPAN_SECOND)

struct courier {
	const struct relay *relay;
	natsSubscription *subscription;
	struct outbox *outbox;
	struct origins *origins;
	bool owes_gap;
	int64_t dropped;
	uint64_t refusals;
	gint64 next_refusal_report;
	gint64 next_loss_report;
	atomic_bool is_stopping;
	GThread *thread;
};

static bool is_time_to_report(gint64 *next, GTimeSpan interval)
{
	gint64 now = g_get_monotonic_time();

	if (now < *next)
		return false;
	*next = now + interval;
	return true;
}

static bool keeps_waiting(const struct courier *courier, int rc)
{
	return rc == -ETIMEDOUT && !courier->is_stopping;
}

static int try_gap(struct courier *courier, uint64_t lost, int64_t timeout)
{
	gint64 before = g_get_monotonic_time();
	int rc = shmbus_post_gap(courier->relay->poster, lost, timeout);

	if (rc == 0)
		origins_settle(courier->origins, before);
	return rc;
}

static int post_gap(struct courier *courier, uint64_t lost)
{
	int rc;

	do
		rc = try_gap(courier, lost, POST_WAIT);
	while (keeps_waiting(courier, rc));
	return rc;
}

static int post_loss(struct courier *courier, uint64_t lost, const char *cause)
{
	if (is_time_to_report(&courier->next_loss_report, LOSS_INTERVAL))
		complain(EX_OK, "a gap of %" PRIu64 " or more on \"%s\": %s", lost,
			 courier->relay->channel, cause);
	return post_gap(courier, lost);
}

/* A batch, or one message. */
static int post(struct courier *courier, enum shmbus_format format,
		const struct shmbus_payload *messages, size_t count)
{
	struct shmbus_channel *poster = courier->relay->poster;
	int rc;

	do
		rc = count > 1 ? shmbus_post_batch(poster, messages, count, POST_WAIT)
			       : shmbus_post_as(poster, format, messages->data, messages->size,
						POST_WAIT);
	while (keeps_waiting(courier, rc));
	/* Such as a bus that is too small for the message. */
	return rc < 0 && rc != -ETIMEDOUT ? post_loss(courier, count, shmbus_last_error()) : rc;
}

static int post_parcel(struct courier *courier, struct shmbus_payload parcel)
{
	g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct shmbus_payload));
	struct record record, next;
	bool has_next = record_take(&parcel, &next);
	int rc = 0;

	while (has_next && rc == 0) {
		bool batch_goes_on;

		record = next;
		has_next = record_take(&parcel, &next);
		batch_goes_on = has_next && next.continues_batch;
		if (!batch_goes_on && !batch->len) {
			rc = post(courier, record.format, &record.payload, 1);
			continue;
		}
		g_array_append_val(batch, record.payload);
		if (!batch_goes_on) {
			rc = post(courier, SHMBUS_PLAIN, (void *)batch->data, batch->len);
			g_array_set_size(batch, 0);
		}
	}
	return rc;
}

static void refuse(struct courier *courier, const char *fault)
{
	courier->refusals++;
	if (is_time_to_report(&courier->next_refusal_report, REFUSAL_INTERVAL))
		complain(EX_OK, "refused a frame on %s: %s (%" PRIu64 " so far)",
			 courier->relay->subject, fault, courier->refusals);
}

static struct arrival examine(struct courier *courier, const natsMsg *message)
{
	struct frame frame;

	switch (frame_read(natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message),
			   &frame)) {
	case FRAME_FOREIGN:
		return (struct arrival){ .fault = "no bridge sent it" };
	case FRAME_MALFORMED:
		return (struct arrival){ .fault = "its header is malformed" };
	case FRAME_OTHER_VERSION:
		return (struct arrival){ .lost = 1, .fault = "it has another format version" };
	case FRAME_SOUND:
		break;
	}
	if (frame.origin == shmbus_bus_id(courier->relay->bus))
		return (struct arrival){ .fault = "it comes from this bus, or a copy of its file" };
	return origins_accept(courier->origins, &frame);
}

static int deliver(struct courier *courier, const natsMsg *message)
{
	struct arrival arrival = examine(courier, message);
	int rc = 0;

	/* A heartbeat in reply, since a bus that has never heard this one would not miss it. */
	if (arrival.is_from_newcomer)
		outbox_nudge(courier->outbox);
	if (arrival.fault)
		refuse(courier, arrival.fault);
	if (arrival.lost)
		rc = arrival.fault ? post_gap(courier, arrival.lost)
				   : post_loss(courier, arrival.lost,
					       "messages from another bus have not arrived");
	if (rc == 0 && arrival.parcel.size && relay_is_elected(courier->relay))
		rc = post_parcel(courier, arrival.parcel);
	return rc;
}

/* The losses that no later frame may come to show. */
static int check_unseen_losses(struct courier *courier, GTimeSpan waited)
{
	int64_t dropped;
	int pending;

	if (origins_wait(courier->origins, waited))
		return post_loss(courier, 1, "the bridge of another bus has fallen silent");
	if (natsSubscription_GetStats(courier->subscription, &pending, NULL, NULL, NULL, NULL,
				      &dropped) != NATS_OK ||
	    pending || dropped == courier->dropped)
		return 0;
	courier->dropped = dropped;
	return post_loss(courier, 1, "frames came faster than the listeners here read");
}

static void *carry(void *argument)
{
	struct courier *courier = argument;
	int rc = courier->owes_gap ? post_gap(courier, 1) : 0;

	while (rc == 0) {
		gint64 began = g_get_monotonic_time();
		natsMsg *message = NULL;
		natsStatus status =
			natsSubscription_NextMsg(&message, courier->subscription, FRAME_WAIT_MS);
		GTimeSpan waited = g_get_monotonic_time() - began;

		if (status == NATS_OK)
			rc = deliver(courier, message);
		else if (status != NATS_TIMEOUT && status != NATS_SLOW_CONSUMER)
			break;
		natsMsg_Destroy(message);
		if (rc == 0)
			rc = check_unseen_losses(courier, waited);
	}
	if (rc < 0 && rc != -ETIMEDOUT)
		stop_request(conclude(rc));
	return NULL;
}

struct courier *courier_start(const struct relay *relay, natsSubscription *subscription,
			      struct outbox *outbox, bool resumes)
{
	struct courier *courier = g_new0(struct courier, 1);
	gint64 now = g_get_monotonic_time();

	courier->relay = relay;
	courier->subscription = subscription;
	courier->outbox = outbox;
	courier->origins = origins_new();
	if (resumes)
		courier->owes_gap = try_gap(courier, 1, 0) < 0;
	else if (!relay_has_listeners(relay))
		origins_settle(courier->origins, now);
	courier->thread = g_thread_new("bridge-courier", carry, courier);
	return courier;
}

void courier_stop(struct courier *courier)
{
	courier->is_stopping = true;
	g_thread_join(courier->thread);
	origins_free(courier->origins);
	g_free(courier);
}
