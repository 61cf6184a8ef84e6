#include "os/process.h"

#include "os/clock.h"

#include <fcntl.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Field numbers of /proc/PID/stat, from proc(5). */
enum { FIELD_STATE = 3, FIELD_FLAGS = 9, FIELD_THREADS = 20, FIELD_START_TIME = 22 };
#define PF_EXITING 0x4

struct process process_self(void)
{
	struct process self = { .seen_at = clock_read(CLOCK_BOOTTIME), .pid = getpid() };
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) == 0)
		self.pid_namespace = namespace.st_ino;
	return self;
}

bool process_is_visible(const struct process *self, const struct process *other)
{
	return self->pid_namespace && self->pid_namespace == other->pid_namespace;
}

bool process_parse_status(const char *text, struct process_status *status)
{
	uint64_t fields[FIELD_START_TIME + 1];
	const char *field = strrchr(text, ')'); /* the command name before it may hold anything */

	if (!field || field[1] != ' ' || !field[2])
		return false;
	status->state = field[2];
	field += strlen(") S");
	for (int i = FIELD_STATE + 1; i <= FIELD_START_TIME; i++) {
		char *end;

		fields[i] = strtoull(field, &end, 10);
		if (*end != ' ' || end == field)
			return false;
		field = end;
	}
	status->flags = fields[FIELD_FLAGS];
	status->threads = fields[FIELD_THREADS];
	status->start_ticks = fields[FIELD_START_TIME];
	return true;
}

static bool read_status(const struct process *self, const struct process *other,
			struct process_status *status)
{
	char path[32], text[1024];
	ssize_t length;
	int fd;

	if (!process_is_visible(self, other))
		return false;
	snprintf(path, sizeof(path), "/proc/%d/stat", other->pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[MAX(length, 0)] = '\0';
	return process_parse_status(text, status) &&
	       (int64_t)status->start_ticks <= other->seen_at / (SECOND / sysconf(_SC_CLK_TCK));
}

bool process_is_exiting(const struct process *self, const struct process *other)
{
	struct process_status status;

	if (!read_status(self, other, &status) || !(status.flags & PF_EXITING))
		return false;
	/* A thread closes its files before it becomes a zombie or leaves the count. */
	return !strchr("ZX", status.state) || status.threads > 1;
}

bool process_is_stopped(const struct process *self, const struct process *other)
{
	struct process_status status;

	return read_status(self, other, &status) && strchr("Tt", status.state);
}

enum exit_news process_await_exit(const struct process *self, const struct process *other,
				  int64_t until)
{
	struct pollfd ended = { .events = POLLIN };
	int64_t left = until - clock_now();
	struct timespec span = to_timespec(MAX(left, 0));
	enum exit_news news = EXIT_NOT_AWAITED;

	if (!process_is_visible(self, other))
		return news;
	ended.fd = (int)syscall(SYS_pidfd_open, other->pid, 0);
	if (ended.fd < 0)
		return news;
	if (poll(&ended, 1, 0) == 0)
		news = ppoll(&ended, 1, &span, NULL) > 0 && ended.revents & POLLIN ? EXIT_SEEN
										   : EXIT_PENDING;
	close(ended.fd);
	return news;
}

void process_fence_threads(void)
{
	/* Where a seccomp filter forbids the call, outwait the other cores' store buffers. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) < 0 ||
	    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) < 0)
		for (int64_t end = clock_now() + 10 * MILLISECOND; clock_now() < end;)
			nap(MILLISECOND);
}
