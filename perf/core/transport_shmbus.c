#include "harness.h"
#include "transport.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct end {
	struct shmbus *bus;
	struct shmbus_channel *channel;
	/* 0 unless it waits there. */
	int epoll;
};

static void *open_end(const char *topic, uint32_t flags, int64_t spin_ns)
{
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = flags,
						  .spin_ns = spin_ns };
	struct end *end = calloc(1, sizeof(*end));

	require(end, "out of memory");
	end->bus = open_scratch_bus();
	must(shmbus_channel_open(end->bus, topic, &options, &end->channel));
	return end;
}

static void *open_sender(const char *topic, unsigned)
{
	return open_end(topic, SHMBUS_POST_ONLY, 0);
}

static void *open_receiver(const char *topic, unsigned)
{
	return open_end(topic, 0, 0);
}

static void *open_sleeping_receiver(const char *topic, unsigned)
{
	return open_end(topic, 0, 1);
}

static void *open_event_receiver(const char *topic, unsigned senders)
{
	struct end *end = open_receiver(topic, senders);

	must(shmbus_channel_watch(end->channel, NULL));
	return end;
}

static void *open_epoll_receiver(const char *topic, unsigned senders)
{
	struct end *end = open_event_receiver(topic, senders);

	end->epoll = epoll_on(shmbus_event_fd(end->bus));
	return end;
}

static void send_messages(void *sender, const struct shmbus_payload *messages, size_t count)
{
	struct shmbus_channel *channel = ((struct end *)sender)->channel;
	int rc = count == 1 ? shmbus_post(channel, messages->data, messages->size, SHMBUS_FOREVER)
			    : shmbus_post_batch(channel, messages, count, SHMBUS_FOREVER);

	if (rc < 0)
		must(rc);
}

static struct shmbus_payload receive_message(void *receiver)
{
	struct shmbus_message message;
	int rc = shmbus_receive(((struct end *)receiver)->channel, &message, SHMBUS_FOREVER);

	if (rc < 0)
		must(rc);
	return (struct shmbus_payload){ message.data, message.size };
}

static struct shmbus_payload receive_event(void *receiver)
{
	struct end *end = receiver;
	struct shmbus_event event;
	int rc;

	while ((rc = shmbus_next_event(end->bus, &event, end->epoll ? 0 : SHMBUS_FOREVER)) ==
	       -EAGAIN)
		await_readable(end->epoll);
	if (rc < 0)
		must(rc);
	return (struct shmbus_payload){ event.message.data, event.message.size };
}

static void close_end(void *context)
{
	struct end *end = context;

	if (end->epoll)
		close(end->epoll);
	shmbus_channel_close(end->channel);
	shmbus_close(end->bus);
	free(end);
}

const struct transport shmbus_transport = {
	"shmbus", open_sender, open_receiver, NULL, send_messages, receive_message, close_end, NULL,
};

const struct transport shmbus_sleeping_transport = {
	"shmbus",  open_sender, open_sleeping_receiver, NULL, send_messages, receive_message,
	close_end, NULL,
};

const struct transport shmbus_event_transport = {
	"shmbus",      open_sender,   open_event_receiver, NULL,
	send_messages, receive_event, close_end,           NULL,
};

const struct transport shmbus_epoll_transport = {
	"shmbus",      open_sender,   open_epoll_receiver, NULL,
	send_messages, receive_event, close_end,           NULL,
};
