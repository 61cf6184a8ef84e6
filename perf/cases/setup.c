/* What a short-lived client pays, and how soon a dead one is out of the way. */
#include "cases.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS 0.3
#define BARE_SIZE ((size_t)1024 * 1024)
#define KILLS 50
/* Long enough for the sender to have gone to sleep. */
#define FALL_ASLEEP_US 5000

static struct shmbus_channel *open_channel(struct shmbus *bus, uint32_t flags)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = flags };
	struct shmbus_channel *channel;

	must(shmbus_channel_open(bus, "setup", &options, &channel));
	return channel;
}

static void open_post_and_close(void *context)
{
	struct shmbus *bus = open_scratch_bus();
	struct shmbus_channel *channel = open_channel(bus, SHMBUS_POST_ONLY);

	must(shmbus_post(channel, &context, sizeof(context), 0));
	shmbus_channel_close(channel);
	shmbus_close(bus);
}

static void *do_nothing(void *context)
{
	return context;
}

static void open_map_and_start_thread(void *context)
{
	int fd = open(scratch_path("bare"), O_RDWR);
	char *memory = mmap(NULL, BARE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	pthread_t thread;

	require(memory != MAP_FAILED, "cannot map a file");
	require(pthread_create(&thread, NULL, do_nothing, context) == 0, "cannot start a thread");
	++*(volatile char *)memory;
	pthread_join(thread, NULL);
	munmap(memory, BARE_SIZE);
	close(fd);
}

static void open_against_bare(const struct benchmark *, struct result *result)
{
	struct shmbus *in_use = open_scratch_bus();
	double own = time_steps(open_post_and_close, NULL, SECONDS);

	shmbus_close(in_use);
	shared_free(shared_file("bare", BARE_SIZE), BARE_SIZE);
	compare_times(result, own, "bare", time_steps(open_map_and_start_thread, NULL, SECONDS));
}

struct stall {
	atomic_uint listening;
	atomic_uint full;
	_Atomic int64_t killed_at;
};

static void listen_and_die(void *context, unsigned)
{
	struct stall *stall = context;

	open_channel(open_scratch_bus(), 0);
	meet(&stall->listening, 2);
	meet(&stall->full, 2);
	usleep(FALL_ASLEEP_US);
	stall->killed_at = now_ns();
	raise(SIGKILL);
}

static void dead_listener_against_flock(const struct benchmark *, struct result *result)
{
	struct stall *stall = shared_new(sizeof(*stall));
	struct shmbus *bus = open_scratch_bus();
	struct shmbus_channel *sender = open_channel(bus, SHMBUS_POST_ONLY);
	double samples[KILLS];

	for (size_t i = 0; i < KILLS; i++) {
		pid_t listener;

		*stall = (struct stall){};
		listener = spawn(1, listen_and_die, stall);
		meet(&stall->listening, 2);
		while (shmbus_post(sender, "", 0, 0) == 0)
			;
		meet(&stall->full, 2);
		must(shmbus_post(sender, "", 0, SHMBUS_FOREVER));
		samples[i] = (double)(now_ns() - stall->killed_at);
		waitpid(listener, NULL, 0);
	}
	shmbus_channel_close(sender);
	shmbus_close(bus);
	shared_free(stall, sizeof(*stall));
	compare_times(result, percentile(samples, KILLS, 50), "flock",
		      measure_handover(&flock_locker, true));
}

const struct benchmark setup_benchmarks[] = {
	{ "open, post and close", open_against_bare, .within = 2 },
	{ "sender freed, listener killed", dead_listener_against_flock, .by_kill = true },
	{},
};
