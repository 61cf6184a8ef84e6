/* A bare pipe under epoll: the least that waking an event loop can cost. One sender, small sizes.
 */
#include "harness.h"
#include "transport.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct end {
	int fd;
	int epoll;
	char buffer[PIPE_BUF];
};

static void *open_sender(const char *topic, unsigned)
{
	struct end *end = malloc(sizeof(*end));
	char name[32];

	require(end, "out of memory");
	snprintf(name, sizeof(name), "%s.pipe", topic);
	require(mkfifo(scratch_path(name), 0600) == 0 || errno == EEXIST, "cannot make a pipe");
	end->fd = open(scratch_path(name), O_RDWR);
	require(end->fd >= 0, "cannot open a pipe");
	end->epoll = -1;
	return end;
}

static void *open_receiver(const char *topic, unsigned senders)
{
	struct end *end = open_sender(topic, senders);

	end->epoll = epoll_on(end->fd);
	return end;
}

static void send_messages(void *sender, const struct shmbus_payload *messages, size_t count)
{
	for (size_t i = 0; i < count; i++)
		require(write(((struct end *)sender)->fd, messages[i].data, messages[i].size) > 0,
			"cannot write to a pipe");
}

static struct shmbus_payload receive_message(void *receiver)
{
	struct end *end = receiver;

	await_readable(end->epoll);
	return (struct shmbus_payload){ end->buffer,
					(size_t)read(end->fd, end->buffer, sizeof(end->buffer)) };
}

static void close_end(void *context)
{
	struct end *end = context;

	close(end->fd);
	if (end->epoll >= 0)
		close(end->epoll);
	free(end);
}

const struct transport pipe_transport = {
	"pipe", open_sender, open_receiver, NULL, send_messages, receive_message, close_end, NULL,
};
