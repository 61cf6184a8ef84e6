/* A Unix stream socket. Each message follows its size, and a batch is one write. */
#include "harness.h"
#include "transport.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define BUFFER_SIZE ((size_t)256 * 1024)

struct end {
	int listener;
	FILE *stream;
	char *message;
	char buffer[BUFFER_SIZE];
};

static struct sockaddr_un address_of(const char *topic)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%.80s.socket", scratch_path(topic));
	return address;
}

static struct end *new_end(void)
{
	struct end *end = calloc(1, sizeof(*end));

	require(end && (end->message = malloc(SHMBUS_MESSAGE_MAX)), "out of memory");
	end->listener = -1;
	return end;
}

static void attach(struct end *end, int fd, const char *mode)
{
	end->stream = fd < 0 ? NULL : fdopen(fd, mode);
	require(end->stream && setvbuf(end->stream, end->buffer, _IOFBF, BUFFER_SIZE) == 0,
		"cannot use a socket");
}

static void *open_sender(const char *topic, unsigned)
{
	struct sockaddr_un address = address_of(topic);
	struct end *end = new_end();

	unlink(address.sun_path);
	end->listener = socket(AF_UNIX, SOCK_STREAM, 0);
	require(end->listener >= 0 &&
			bind(end->listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
			listen(end->listener, 1) == 0,
		"cannot listen on a socket");
	return end;
}

static void *open_receiver(const char *topic, unsigned)
{
	struct sockaddr_un address = address_of(topic);
	struct end *end = new_end();
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	require(fd >= 0, "cannot make a socket");
	while (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		usleep(100);
	attach(end, fd, "r");
	return end;
}

static void await_receiver(void *sender, unsigned)
{
	attach(sender, accept(((struct end *)sender)->listener, NULL, NULL), "w");
}

static void send_messages(void *sender, const struct shmbus_payload *messages, size_t count)
{
	FILE *stream = ((struct end *)sender)->stream;

	for (size_t i = 0; i < count; i++) {
		fwrite_unlocked(&messages[i].size, sizeof(messages[i].size), 1, stream);
		fwrite_unlocked(messages[i].data, messages[i].size, 1, stream);
	}
	require(fflush_unlocked(stream) == 0, "cannot write to a socket");
}

static struct shmbus_payload receive_message(void *receiver)
{
	struct end *end = receiver;
	size_t size;

	require(fread_unlocked(&size, sizeof(size), 1, end->stream) &&
			fread_unlocked(end->message, size, 1, end->stream),
		"cannot read from a socket");
	return (struct shmbus_payload){ end->message, size };
}

static void close_end(void *context)
{
	struct end *end = context;

	fclose(end->stream);
	if (end->listener >= 0)
		close(end->listener);
	free(end->message);
	free(end);
}

const struct transport socket_transport = { "socket",       open_sender,   open_receiver,
					    await_receiver, send_messages, receive_message,
					    close_end,      NULL };
