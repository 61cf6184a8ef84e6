#include "os/knock.h"

#include "os/error.h"

#include <stddef.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#define PREFIX "\0shmbus-"
#define ADDRESS_DIGITS 16
#define NAME_LENGTH (offsetof(struct sockaddr_un, sun_path) + sizeof(PREFIX) - 1 + ADDRESS_DIGITS)
/* The rest of a longer queue keeps the socket readable, and goes next time. */
#define DRAIN_MAX 16

/* By hand, since snprintf() would add a tenth to a wake-up. */
static struct sockaddr_un name_of(uint64_t address)
{
	struct sockaddr_un name = { AF_UNIX, PREFIX };

	for (int i = 0; i < ADDRESS_DIGITS; i++, address /= 16)
		name.sun_path[sizeof(PREFIX) - 1 + i] = (char)('a' + address % 16);
	return name;
}

int knock_listen(struct descriptor *socket, uint64_t *address)
{
	struct sockaddr_un name;
	int rc;

	if (getrandom(address, sizeof(*address), 0) != sizeof(*address))
		return fail_errno("cannot choose an address for the event descriptor");
	if (descriptor_open_socket(socket) < 0)
		return fail_errno("cannot open the event descriptor");
	name = name_of(*address);
	if (bind(socket->fd, (struct sockaddr *)&name, NAME_LENGTH) == 0)
		return 0;
	rc = fail_errno("cannot bind the event descriptor");
	descriptor_close(socket);
	return rc;
}

bool knock(const struct descriptor *from, uint64_t address)
{
	struct sockaddr_un name = name_of(address);

	return sendto(from->fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&name,
		      NAME_LENGTH) == 1;
}

void knock_drain(const struct descriptor *socket)
{
	struct mmsghdr discarded[DRAIN_MAX] = {};

	recvmmsg(socket->fd, discarded, DRAIN_MAX, MSG_DONTWAIT, NULL);
}
