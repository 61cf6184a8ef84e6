#include "child.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <glib.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <shmbus.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILDREN_MAX 65536

static struct child children[CHILDREN_MAX];
static size_t child_count;
/* The child's end of its socket; 0 in the test's own process. */
static int to_parent;

static char circumstances[128];

void describe_failures(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(circumstances, sizeof(circumstances), format, arguments);
	va_end(arguments);
}

void give_up(const char *file, int line, const char *what)
{
	if (!to_parent)
		cr_assert_fail("%s:%d: %s (last error: %s) %s", file, line, what,
			       shmbus_last_error(), circumstances);
	dprintf(STDERR_FILENO, "child: %s:%d: %s (last error: %s) %s\n", file, line, what,
		shmbus_last_error(), circumstances);
	_exit(1);
}

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

void yield_briefly(void)
{
	usleep(100);
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must(memory != MAP_FAILED);
	return memory;
}

static bool other_threads_sleep(void)
{
	g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
	const char *task;

	while (tasks && (task = g_dir_read_name(tasks))) {
		g_autofree char *path = g_strdup_printf("/proc/self/task/%s/stat", task),
				*stat = NULL;

		if (strtol(task, NULL, 10) != gettid() &&
		    g_file_get_contents(path, &stat, NULL, NULL) && !strstr(stat, ") S "))
			return false;
	}
	return true;
}

void await_other_threads_asleep(void)
{
	EVENTUALLY(other_threads_sleep());
}

struct child *spawn(void (*body)(void *argument), void *argument)
{
	struct child *child = &children[child_count];
	int ends[2];

	must(child_count < CHILDREN_MAX);
	must_succeed(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
	/* A sanitizer's locks are not safe across fork(), and a thread that is starting takes them.
	 */
	await_other_threads_asleep();
	*child = (struct child){ fork(), ends[0] };
	must(child->pid >= 0);
	if (child->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ends[0]);
		to_parent = ends[1];
		child_count = 0;
		body(argument);
		_exit(0);
	}
	close(ends[1]);
	child_count++;
	return child;
}

void say(int64_t number)
{
	must(write(to_parent, &number, sizeof(number)) == sizeof(number));
}

static ssize_t read_through_signals(int fd, void *data, size_t size)
{
	return TEMP_FAILURE_RETRY(read(fd, data, size));
}

void await_cue(void)
{
	char cue;

	if (read_through_signals(to_parent, &cue, 1) != 1)
		_exit(1);
}

void stay(void)
{
	for (;;)
		await_cue();
}

int64_t hear(struct child *child)
{
	int64_t number;

	must(read_through_signals(child->socket, &number, sizeof(number)) == sizeof(number));
	return number;
}

bool has_spoken(struct child *child)
{
	return poll(&(struct pollfd){ .fd = child->socket, .events = POLLIN }, 1, 0) > 0;
}

void tell(struct child *child)
{
	must(write(child->socket, "", 1) == 1);
}

int await_exit(struct child *child)
{
	int status;

	must(TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)) == child->pid);
	close(child->socket);
	child->pid = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void kill_child(struct child *child)
{
	must(child->pid > 0 && kill(child->pid, SIGKILL) == 0);
	must(await_exit(child) == 128 + SIGKILL);
}

void await_stop(struct child *child)
{
	int status;

	must(waitpid(child->pid, &status, WUNTRACED) == child->pid && WIFSTOPPED(status));
}

void stop_child(struct child *child)
{
	must(child->pid > 0 && kill(child->pid, SIGSTOP) == 0);
	await_stop(child);
}

void resume_child(struct child *child)
{
	must(child->pid > 0 && kill(child->pid, SIGCONT) == 0);
}

static bool sleeps_on_futex(pid_t thread)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/syscall", thread), *call = NULL;
	long number;

	must(g_file_get_contents(path, &call, NULL, NULL));
	number = strtol(call, NULL, 10);
	return number == SYS_futex || number == SYS_futex_waitv;
}

void await_futex_sleep(pid_t thread)
{
	EVENTUALLY(sleeps_on_futex(thread));
}

static void install_filter(struct sock_filter *rules, unsigned short count)
{
	must_succeed(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	must_succeed(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
			     &(struct sock_fprog){ count, rules }));
}

void forbid_open_flags(unsigned flags, unsigned result)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, flags, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, result),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	install_filter(rules, G_N_ELEMENTS(rules));
}

void forbid_system_call(long number, unsigned result)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, result),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	install_filter(rules, G_N_ELEMENTS(rules));
}

void kill_all_children(void)
{
	for (size_t i = 0; i < child_count; i++) {
		if (children[i].pid > 0) {
			kill(children[i].pid, SIGKILL);
			await_exit(&children[i]);
		}
	}
	child_count = 0;
}
