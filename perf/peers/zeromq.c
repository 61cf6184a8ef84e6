/* Lossless publish and subscribe over ipc. ZeroMQ batches by itself, so a batch is a loop. */
#include "harness.h"
#include "peers.h"

#include <stdio.h>
#include <stdlib.h>
#include <zmq.h>

/* Deeper queues than the default 1,000, which holds its throughput back. */
#define QUEUE_DEPTH 16384

struct end {
	void *context;
	void *socket;
	zmq_msg_t message;
};

static void expect(bool condition)
{
	if (!condition)
		require(false, zmq_strerror(zmq_errno()));
}

static void set_option(struct end *end, int option, int value)
{
	expect(zmq_setsockopt(end->socket, option, &value, sizeof(value)) == 0);
}

static struct end *open_end(int type)
{
	struct end *end = malloc(sizeof(*end));

	require(end, "out of memory");
	end->context = zmq_ctx_new();
	end->socket = zmq_socket(end->context, type);
	expect(end->socket);
	zmq_msg_init(&end->message);
	set_option(end, ZMQ_SNDHWM, QUEUE_DEPTH);
	set_option(end, ZMQ_RCVHWM, QUEUE_DEPTH);
	set_option(end, ZMQ_RECONNECT_IVL, 1);
	return end;
}

static const char *address(const char *topic, unsigned sender)
{
	static char text[256];

	snprintf(text, sizeof(text), "ipc://%s.%u", scratch_path(topic), sender);
	return text;
}

static void *open_sender(const char *topic, unsigned number)
{
	struct end *end = open_end(ZMQ_XPUB);

	set_option(end, ZMQ_XPUB_NODROP, 1);
	set_option(end, ZMQ_XPUB_VERBOSE, 1);
	expect(zmq_bind(end->socket, address(topic, number)) == 0);
	return end;
}

static void *open_receiver(const char *topic, unsigned senders)
{
	struct end *end = open_end(ZMQ_SUB);

	expect(zmq_setsockopt(end->socket, ZMQ_SUBSCRIBE, "", 0) == 0);
	for (unsigned sender = 0; sender < senders; sender++)
		expect(zmq_connect(end->socket, address(topic, sender)) == 0);
	return end;
}

static struct shmbus_payload receive_message(void *receiver)
{
	struct end *end = receiver;

	expect(zmq_msg_recv(&end->message, end->socket, 0) >= 0);
	return (struct shmbus_payload){ zmq_msg_data(&end->message), zmq_msg_size(&end->message) };
}

/* Each subscription arrives at the publisher as a message. */
static void await_receivers(void *sender, unsigned receivers)
{
	while (receivers--)
		receive_message(sender);
}

static void send_messages(void *sender, const struct shmbus_payload *messages, size_t count)
{
	struct end *end = sender;

	for (size_t i = 0; i < count; i++)
		expect(zmq_send(end->socket, messages[i].data, messages[i].size, 0) >= 0);
}

static void close_end(void *context)
{
	struct end *end = context;

	zmq_msg_close(&end->message);
	zmq_close(end->socket);
	zmq_ctx_term(end->context);
	free(end);
}

const struct transport zeromq_transport = {
	"ZeroMQ",      open_sender,     open_receiver, await_receivers,
	send_messages, receive_message, close_end,     NULL,
};
