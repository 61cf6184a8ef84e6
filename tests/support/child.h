/* Real processes, and the events that tests wait on in place of sleeping. */
#ifndef TESTS_CHILD_H
#define TESTS_CHILD_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
/* The timeout for what must happen. No passing test waits it out. */
#define PATIENCE (40 * SECOND)

struct child {
	pid_t pid;
	int socket;
};

/* An assertion that also works in a child, which it ends with status 1. */
#define must(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
#define must_succeed(call) must((call) == 0)
[[noreturn]] void give_up(const char *file, int line, const char *what);

/* Say, in every later failure, what the test was in the middle of. */
[[gnu::format(printf, 1, 2)]] void describe_failures(const char *format, ...);

/* Wait for a state that nothing signals. */
#define EVENTUALLY(condition)                                                                      \
	for (int64_t end_ = now() + PATIENCE; !(condition); yield_briefly())                       \
	(now() < end_ ? (void)0 : give_up(__FILE__, __LINE__, "in time: " #condition))

int64_t now(void);
void yield_briefly(void);

/* Zeroed memory that later children share. */
void *shared_memory(size_t size);

/* The child exits 0 when `body` returns, with whatever it has open, and dies with the test. */
struct child *spawn(void (*body)(void *argument), void *argument);

/* In a child: tell the parent a number; wait for tell(); wait to be killed. */
void say(int64_t number);
void await_cue(void);
[[noreturn]] void stay(void);

int64_t hear(struct child *child);
bool has_spoken(struct child *child);
void tell(struct child *child);

/* These return once the kernel reports the change. */
void kill_child(struct child *child);
void stop_child(struct child *child);
void await_stop(struct child *child);
void resume_child(struct child *child);

/* Its exit status, or 128 plus its signal. */
int await_exit(struct child *child);

/* Wait until a thread or process sleeps in a futex call. */
void await_futex_sleep(pid_t thread);
void await_other_threads_asleep(void);

/* In a child: from now on a system call gives this SECCOMP_RET_ result, on every thread. */
void forbid_system_call(long number, unsigned result);

/* The same for an open() with any of these flags. */
void forbid_open_flags(unsigned flags, unsigned result);

void kill_all_children(void);

#endif
