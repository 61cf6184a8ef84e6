/* What the kernel can tell about another process. Across PID namespaces, that is nothing. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include <stdint.h>

/* Stored in the segment. */
struct process {
	/* The inode of its PID namespace; 0 if unknown. */
	uint64_t pid_namespace;
	/* A time at which it was running, on CLOCK_BOOTTIME: one that started later is another. */
	int64_t seen_at;
	int32_t pid;
	int32_t padding;
};

/* Of a process's main thread, which stays as a zombie until the others have ended. */
struct process_status {
	char state;
	uint64_t flags;
	uint64_t threads;
	uint64_t start_ticks;
};

/* From the text of /proc/PID/stat. False if a field is missing. */
bool process_parse_status(const char *text, struct process_status *status);

struct process process_self(void);

/* Whether both are in one PID namespace. */
bool process_is_visible(const struct process *self, const struct process *other);

/* Whether it is part-way through exiting, and so may still have files open. */
bool process_is_exiting(const struct process *self, const struct process *other);

bool process_is_stopped(const struct process *self, const struct process *other);

enum exit_news {
	/* There was no sleep, since it cannot be seen or had exited already. */
	EXIT_NOT_AWAITED,
	EXIT_PENDING,
	EXIT_SEEN
};

/* Sleep until it has exited, or until the monotonic time `until`. */
enum exit_news process_await_exit(const struct process *self, const struct process *other,
				  int64_t until);

/* Make every running thread of this process execute a full memory barrier. */
void process_fence_threads(void);

#endif
