#include "link.h"

#include "broker.h"
#include "cli.h"
#include "collector.h"
#include "connection.h"
#include "stop.h"

#include <inttypes.h>
#include <stdatomic.h>

#define RETRY_INTERVAL (250 * G_TIME_SPAN_MILLISECOND)
/* After an outage the queue is kept this long, for the other bridges to be back and receive it. */
#define REGROUPING_TIME (2 * RETRY_INTERVAL)

struct lane {
	const struct relay *relay;
	struct stream *stream;
	struct collector *collector;
	/* Its next subscription begins with a gap. */
	bool resumes;
};

struct link {
	natsOptions *options;
	char *servers;
	struct outbox *outbox;
	/* Guards `lanes`, which only grows. */
	GMutex mutex;
	GPtrArray *lanes;
	atomic_bool is_closing;
	GThread *thread;
	/* The rest belongs to that thread. */
	char *last_trouble;
};

static void on_close(natsConnection *, void *outbox)
{
	outbox_nudge(outbox);
}

/* Returns `status`, which is 0 if the failure is not final. */
static int report(struct link *link, natsConnection *nats, natsStatus failure, int status)
{
	g_autofree char *trouble = broker_explain(nats, failure);

	if (status != EX_OK)
		return complain(status, "cannot use %s: %s", link->servers, trouble);
	if (g_strcmp0(trouble, link->last_trouble) != 0)
		complain(EX_OK, "%s %s: %s; trying again", nats ? "lost" : "cannot connect to",
			 link->servers, trouble);
	g_free(link->last_trouble);
	link->last_trouble = g_steal_pointer(&trouble);
	return EX_OK;
}

static struct lane *lane_at(struct link *link, guint index)
{
	struct lane *lane;

	g_mutex_lock(&link->mutex);
	lane = index < link->lanes->len ? link->lanes->pdata[index] : NULL;
	g_mutex_unlock(&link->mutex);
	return lane;
}

/* `joined` counts the lanes that the connection has. */
static natsStatus join_new_lanes(struct link *link, struct connection *connection, guint *joined)
{
	natsStatus status = NATS_OK;
	struct lane *lane;

	for (; status == NATS_OK && (lane = lane_at(link, *joined)); ++*joined) {
		status = connection_add(connection, lane->relay, lane->stream, lane->resumes);
		lane->resumes = true;
	}
	if (status == NATS_OK)
		status = connection_confirm(connection);
	if (status != NATS_OK)
		return status;
	if (link->last_trouble)
		g_usleep(REGROUPING_TIME);
	g_clear_pointer(&link->last_trouble, g_free);
	fputs("bridging\n", stderr);
	return NATS_OK;
}

static void report_drops(struct link *link)
{
	uint64_t dropped = outbox_count_dropped(link->outbox);

	if (dropped)
		complain(EX_OK, "dropped %" PRIu64 " messages that the broker did not take in time",
			 dropped);
}

/* False if a lane has yet to be joined. The next parcel might be its first. */
static bool take_parcel(struct link *link, guint joined, struct parcel **parcel)
{
	bool has_all;

	g_mutex_lock(&link->mutex);
	has_all = joined == link->lanes->len;
	*parcel = has_all ? outbox_take(link->outbox) : NULL;
	g_mutex_unlock(&link->mutex);
	return has_all;
}

/* NATS_OK once the link is closing and all is sent. */
static natsStatus pump(struct link *link, struct connection *connection)
{
	natsStatus status = NATS_OK;
	guint joined = 0;

	while (status == NATS_OK) {
		bool is_closing = link->is_closing;
		struct parcel *parcel;

		report_drops(link);
		if (!take_parcel(link, joined, &parcel))
			status = join_new_lanes(link, connection, &joined);
		else if (parcel)
			status = connection_send(connection, parcel);
		else if (is_closing)
			return connection_confirm(connection);
		if (status == NATS_OK && !is_closing)
			status = connection_await(connection);
	}
	return status;
}

static int use_one_connection(struct link *link)
{
	natsConnection *nats = NULL;
	natsStatus failure = broker_connect(link->options, &nats);
	struct connection *connection;
	int status;

	/* Never final here, since the broker may be mended while the queue still has its messages.
	 */
	if (failure != NATS_OK)
		return report(link, NULL, failure, EX_OK);
	connection = connection_new(nats, link->outbox);
	failure = pump(link, connection);
	status = failure == NATS_OK ? EX_OK : report(link, nats, failure, broker_refusal(failure));
	connection_free(connection);
	return status;
}

static void *keep_connected(void *argument)
{
	struct link *link = argument;
	int status;

	while ((status = use_one_connection(link)) == EX_OK && !link->is_closing)
		g_usleep((gulong)g_random_int_range(RETRY_INTERVAL / 2, RETRY_INTERVAL));
	if (status != EX_OK)
		stop_request(status);
	nats_ReleaseThreadMemory();
	return NULL;
}

static natsStatus try_login(const struct link *link)
{
	natsConnection *nats = NULL;
	natsStatus failure = broker_connect(link->options, &nats);

	natsConnection_Destroy(nats);
	return failure;
}

int link_open(const struct bridge_options *options, struct link **opened)
{
	struct link *link = *opened = g_new0(struct link, 1);
	natsStatus failure;
	int status;

	g_mutex_init(&link->mutex);
	link->outbox = outbox_new();
	link->lanes = g_ptr_array_new_with_free_func(g_free);
	link->servers = bridge_options_list_servers(options);
	status = broker_configure(options, on_close, link->outbox, &link->options);
	if (status != EX_OK)
		return status;
	failure = try_login(link);
	/* A broker that dies in the middle of a login seems to refuse it, but not twice. */
	if (broker_login_refusal(failure)) {
		g_usleep(RETRY_INTERVAL);
		failure = try_login(link);
	}
	return failure == NATS_OK ? EX_OK
				  : report(link, NULL, failure, broker_login_refusal(failure));
}

void link_add(struct link *link, GPtrArray *relays)
{
	if (!relays->len)
		return;
	g_mutex_lock(&link->mutex);
	for (guint i = 0; i < relays->len; i++) {
		const struct relay *relay = relays->pdata[i];
		struct lane *lane = g_new(struct lane, 1);

		lane->relay = relay;
		lane->resumes = relay->begins_with_gap;
		/* A stream that starts at 1 has lost something already. */
		lane->stream = outbox_add_stream(link->outbox, relay->begins_with_gap);
		lane->collector = collector_start(relay, link->outbox, lane->stream);
		g_ptr_array_add(link->lanes, lane);
	}
	g_mutex_unlock(&link->mutex);
	g_ptr_array_set_size(relays, 0);
	if (!link->thread)
		link->thread = g_thread_new("bridge-link", keep_connected, link);
	outbox_nudge(link->outbox);
}

void link_close(struct link *link)
{
	if (!link)
		return;
	for (guint i = 0; i < link->lanes->len; i++)
		collector_stop(((struct lane *)link->lanes->pdata[i])->collector);
	link->is_closing = true;
	outbox_nudge(link->outbox);
	if (link->thread)
		g_thread_join(link->thread);
	outbox_drop_all(link->outbox);
	report_drops(link);
	natsOptions_Destroy(link->options);
	/* After this, on_close() can no longer be called. */
	nats_CloseAndWait(0);
	outbox_free(link->outbox);
	g_ptr_array_unref(link->lanes);
	g_mutex_clear(&link->mutex);
	g_free(link->last_trouble);
	g_free(link->servers);
	g_free(link);
}
