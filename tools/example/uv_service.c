/*
 * A service in a libuv loop. Start several: each prints the invalidations, peers and leaders that
 * it sees, and answers direct messages. One of them leads, and posts an invalidation each second.
 */
#include <errno.h>
#include <inttypes.h>
#include <shmbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct service {
	struct shmbus *bus;
	struct shmbus_channel *invalidations;
	struct shmbus_election *election;
	uv_poll_t events;
	uv_timer_t work;
	uv_signal_t stop;
};

static void require(int rc)
{
	if (rc < 0) {
		fprintf(stderr, "%s\n", shmbus_last_error());
		exit(EXIT_FAILURE);
	}
}

static void do_leaders_work(uv_timer_t *timer)
{
	struct service *service = timer->data;
	/* No timeout, since a loop must not block. If the channel is full, the next tick tries
	 * again. */
	int rc = shmbus_post(service->invalidations, "prices", strlen("prices"), 0);

	require(rc == -EAGAIN ? 0 : rc);
}

static void on_channel(const struct shmbus_event *event)
{
	if (event->type == SHMBUS_EVENT_GAP)
		puts("invalidate everything");
	else
		printf("invalidate %.*s\n", (int)event->message.size,
		       (const char *)event->message.data);
}

static void on_direct(const struct shmbus_event *event)
{
	struct service *service = event->context;

	/* The asker may have gone, which is its own affair. */
	if (event->message.size == 4 && memcmp(event->message.data, "ping", 4) == 0)
		shmbus_send(service->bus, event->message.sender, "pong", 4, 0);
}

static void on_campaign(const struct shmbus_event *event)
{
	struct service *service = event->context;

	if (event->type == SHMBUS_EVENT_GRANTED) {
		uv_timer_start(&service->work, do_leaders_work, 0, 1000);
		/* If this fails, the lock has been stolen already, and that event is next. */
		shmbus_announce(service->election, "ready", strlen("ready"));
		puts("leading");
		return;
	}
	uv_timer_stop(&service->work);
	shmbus_resign(service->election, NULL, NULL);
	require(shmbus_election_request(service->election, SHMBUS_FOREVER, service));
	puts("deposed");
}

static void on_leader(const struct shmbus_event *event)
{
	if (event->type == SHMBUS_EVENT_LEADER_LOST)
		puts("no leader");
	else
		printf("the leader is pid %" PRId32 "\n", event->leader->pid);
}

static void on_peer(const struct shmbus_event *event)
{
	printf("pid %" PRId32 " %s\n", event->peer->pid,
	       event->type == SHMBUS_EVENT_PEER_JOINED ? "joined"
	       : event->type == SHMBUS_EVENT_PEER_LEFT ? "left"
						       : "died");
}

static void on_readable(uv_poll_t *poll, int, int)
{
	struct service *service = poll->data;
	struct shmbus_callbacks callbacks = { .size = sizeof(callbacks),
					      .channel = on_channel,
					      .direct = on_direct,
					      .lock = on_campaign,
					      .leader = on_leader,
					      .peer = on_peer,
					      .context = service };
	/* If it leaves events, the descriptor stays readable. */
	int rc = shmbus_dispatch(service->bus, &callbacks, 0);

	require(rc == -EAGAIN ? 0 : rc);
	fflush(stdout);
}

static void on_stop(uv_signal_t *signal, int)
{
	struct service *service = signal->data;

	uv_close((uv_handle_t *)&service->events, NULL);
	uv_close((uv_handle_t *)&service->work, NULL);
	uv_close((uv_handle_t *)&service->stop, NULL);
}

int main(void)
{
	struct service service;
	uv_loop_t *loop = uv_default_loop();
	int fd;

	require(shmbus_open(NULL, NULL, &service.bus));
	require(shmbus_channel_open(service.bus, "invalidations", NULL, &service.invalidations));
	require(shmbus_channel_watch(service.invalidations, &service));
	require(shmbus_election_open(service.bus, "service", &service.election));
	require(shmbus_election_watch(service.election, &service));
	require(shmbus_election_request(service.election, SHMBUS_FOREVER, &service));
	require(shmbus_peer_watch(service.bus, &service));
	require(fd = shmbus_event_fd(service.bus));

	uv_poll_init(loop, &service.events, fd);
	uv_timer_init(loop, &service.work);
	uv_signal_init(loop, &service.stop);
	service.events.data = service.work.data = service.stop.data = &service;
	uv_poll_start(&service.events, UV_READABLE, on_readable);
	uv_signal_start(&service.stop, on_stop, SIGTERM);
	uv_run(loop, UV_RUN_DEFAULT);

	/* The descriptor is closed with the bus, so only after libuv has let go of it. */
	shmbus_election_close(service.election);
	shmbus_channel_close(service.invalidations);
	shmbus_close(service.bus);
	return uv_loop_close(loop);
}
