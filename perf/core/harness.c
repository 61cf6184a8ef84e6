#include "harness.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/dev/shm/shmbus-perf.XXXXXX";
static char disk_folder[PATH_MAX / 2];
static int cores[2];
static bool is_crowded;
static pid_t runner;

void give_up(const char *what)
{
	warnx("%s", what);
	if (getpid() == runner)
		harness_end();
	_exit(EXIT_FAILURE);
}

void must(int rc)
{
	if (rc < 0)
		give_up(shmbus_last_error());
}

void unpin(void)
{
	cpu_set_t both;

	CPU_ZERO(&both);
	CPU_SET(cores[0], &both);
	CPU_SET(cores[1], &both);
	require(sched_setaffinity(0, sizeof(both), &both) == 0, "cannot unpin a process");
}

void crowd(bool onto_one_core)
{
	is_crowded = onto_one_core;
}

void pin(unsigned number)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cores[is_crowded ? 0 : number % 2], &one);
	require(sched_setaffinity(0, sizeof(one), &one) == 0, "cannot pin a process");
}

static volatile sig_atomic_t interrupted;

/* The runner cleans up between cases. */
static void end_by_signal(int number)
{
	interrupted = number;
	if (getpid() != runner)
		_exit(EXIT_FAILURE);
}

void harness_check_signals(void)
{
	require(!interrupted, "interrupted");
}

void harness_begin(const char *disk_parent)
{
	cpu_set_t allowed;
	size_t found = 0;

	require(sched_getaffinity(0, sizeof(allowed), &allowed) == 0, "cannot list the cores");
	for (int core = 0; core < CPU_SETSIZE && found < COUNT_OF(cores); core++)
		if (CPU_ISSET(core, &allowed))
			cores[found++] = core;
	require(found == COUNT_OF(cores), "the benchmarks need two cores");
	require(mkdtemp(folder), "cannot make a folder in /dev/shm");
	runner = getpid();
	if (disk_parent)
		snprintf(disk_folder, sizeof(disk_folder), "%s/shmbus-perf.XXXXXX", disk_parent);
	require(!disk_parent || mkdtemp(disk_folder), "cannot make a folder on disk");
	signal(SIGINT, end_by_signal);
	signal(SIGTERM, end_by_signal);
	signal(SIGPIPE, end_by_signal);
	pin(0);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
	return remove(path);
}

void harness_end(void)
{
	nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	nftw(disk_folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

const char *disk_path(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", disk_folder, name);
	return path;
}

struct shmbus *open_scratch_bus(void)
{
	struct shmbus *bus;

	must(shmbus_open(scratch_path("bus"), NULL, &bus));
	return bus;
}

void *shared_file(const char *name, size_t size)
{
	int fd = open(scratch_path(name), O_CREAT | O_RDWR, 0600);
	void *memory = fd >= 0 && ftruncate(fd, (off_t)size) == 0
			       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
			       : MAP_FAILED;

	require(memory != MAP_FAILED, "cannot map a file");
	close(fd);
	return memory;
}

void *shared_new(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "out of memory");
	return memory;
}

void shared_free(void *memory, size_t size)
{
	munmap(memory, size);
}

pid_t spawn(unsigned number, void (*body)(void *context, unsigned number), void *context)
{
	pid_t child = fork();

	require(child >= 0, "cannot fork");
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin(number);
	body(context, number);
	_exit(EXIT_SUCCESS);
}

void await_success(pid_t child)
{
	int status;

	require(waitpid(child, &status, 0) > 0 && status == 0, "a benchmark process failed");
}

void dismiss(pid_t child)
{
	require(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child,
		"cannot end a process");
}

void run_processes(unsigned count, void (*body)(void *context, unsigned number), void *context)
{
	for (unsigned number = 0; number < count; number++)
		spawn(number, body, context);
	for (unsigned number = 0; number < count; number++)
		await_success(-1);
}

void meet(atomic_uint *arrived, unsigned count)
{
	atomic_fetch_add(arrived, 1);
	while (atomic_load(arrived) < count)
		sched_yield();
}

int epoll_on(int fd)
{
	int epoll = epoll_create1(0);

	require(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }) ==
			0,
		"cannot set epoll up");
	return epoll;
}

void await_readable(int epoll)
{
	epoll_wait(epoll, &(struct epoll_event){}, 1, -1);
}

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double percentile(double *samples, size_t count, double percent)
{
	qsort(samples, count, sizeof(*samples), ascending);
	return samples[(size_t)((double)(count - 1) * percent / 100)];
}
