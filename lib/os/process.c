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

/* Of a process's main thread, which stays as a zombie until the others have ended. */
struct status {
	char state;
	uint64_t fields[FIELD_START_TIME + 1];
};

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

static bool read_status(const struct process *self, const struct process *other,
			struct status *status)
{
	char path[32], text[1024], *field;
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
	field = strrchr(text, ')'); /* the command name before it may hold anything */
	if (!field || strlen(field) < strlen(") S"))
		return false;
	status->state = field[2];
	field += strlen(") S");
	for (int i = FIELD_STATE + 1; i <= FIELD_START_TIME; i++)
		status->fields[i] = strtoull(field, &field, 10);
	return (int64_t)status->fields[FIELD_START_TIME] <=
	       other->seen_at / (SECOND / sysconf(_SC_CLK_TCK));
}

bool process_is_exiting(const struct process *self, const struct process *other)
{
	struct status status;

	if (!read_status(self, other, &status) || !(status.fields[FIELD_FLAGS] & PF_EXITING))
		return false;
	/* A thread closes its files before it becomes a zombie or leaves the count. */
	return !strchr("ZX", status.state) || status.fields[FIELD_THREADS] > 1;
}

bool process_is_stopped(const struct process *self, const struct process *other)
{
	struct status status;

	return read_status(self, other, &status) && strchr("Tt", status.state);
}

bool process_await_exit(const struct process *self, const struct process *other, int64_t until)
{
	struct pollfd ended = { .events = POLLIN };
	int64_t left = until - clock_now();
	struct timespec span = to_timespec(MAX(left, 0));
	bool running;

	if (!process_is_visible(self, other))
		return false;
	ended.fd = (int)syscall(SYS_pidfd_open, other->pid, 0);
	if (ended.fd < 0)
		return false;
	running = poll(&ended, 1, 0) == 0;
	if (running)
		ppoll(&ended, 1, &span, NULL);
	close(ended.fd);
	return running;
}

void process_fence_threads(void)
{
	/* Where a seccomp filter forbids the call, outwait the other cores' store buffers. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) < 0 ||
	    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) < 0)
		for (int64_t end = clock_now() + 10 * MILLISECOND; clock_now() < end;)
			nap(MILLISECOND);
}
