#include "os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#define FIRST_PRIVATE_FD 3

/* Held across fork(), so that a child has no descriptor that is missing from the list. */
static pthread_mutex_t registry_mutex = PTHREAD_MUTEX_INITIALIZER;
static CDS_LIST_HEAD(registry);

static void lock_registry(void)
{
	pthread_mutex_lock(&registry_mutex);
}

static void unlock_registry(void)
{
	pthread_mutex_unlock(&registry_mutex);
}

static void close_all_in_child(void)
{
	struct descriptor *descriptor;

	cds_list_for_each_entry(descriptor, &registry, link) {
		close(descriptor->fd);
		descriptor->fd = 0;
	}
	CDS_INIT_LIST_HEAD(&registry);
	unlock_registry();
}

[[gnu::constructor]] static void watch_forks(void)
{
	pthread_atfork(lock_registry, unlock_registry, close_all_in_child);
}

/* A program started with stdout closed would otherwise print into the bus. */
static int move_above_stdio(int fd)
{
	int moved;

	if (fd < 0 || fd >= FIRST_PRIVATE_FD)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
	close(fd);
	return moved;
}

/* With the registry locked since before `fd` was opened. */
static int register_and_unlock(struct descriptor *descriptor, int fd)
{
	fd = move_above_stdio(fd);
	if (fd >= 0) {
		descriptor->fd = fd;
		cds_list_add(&descriptor->link, &registry);
	}
	unlock_registry();
	return fd < 0 ? -errno : 0;
}

int descriptor_open(struct descriptor *descriptor, const char *path, int flags)
{
	lock_registry();
	/* O_NONBLOCK, or a FIFO left at the path would hang the open. */
	return register_and_unlock(descriptor,
				   open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600));
}

int descriptor_open_socket(struct descriptor *descriptor)
{
	lock_registry();
	return register_and_unlock(descriptor,
				   socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

void descriptor_close(struct descriptor *descriptor)
{
	if (!descriptor->fd)
		return;
	lock_registry();
	cds_list_del(&descriptor->link);
	close(descriptor->fd);
	descriptor->fd = 0;
	unlock_registry();
}

int descriptor_lock(const struct descriptor *descriptor, short type, int64_t start, int64_t length)
{
	struct flock range = { .l_type = type, .l_start = start, .l_len = length };

	return fcntl(descriptor->fd, F_OFD_SETLK, &range) < 0 ? -errno : 0;
}

int descriptor_probe_range(const struct descriptor *descriptor, int64_t start, int64_t length)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = start, .l_len = length };

	return fcntl(descriptor->fd, F_OFD_GETLK, &range) < 0 ? -errno : range.l_type != F_UNLCK;
}
