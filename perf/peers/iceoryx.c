/*
 * iceoryx with a publisher that waits for its subscribers, which spin. Its daemon has fixed paths
 * in /tmp and /dev/shm, so it runs in a mount namespace that has its own, and clients enter that.
 */
#include "harness.h"
#include "peers.h"

#include <fcntl.h>
#include <iceoryx_binding_c/log.h>
#include <iceoryx_binding_c/publisher.h>
#include <iceoryx_binding_c/runtime.h>
#include <iceoryx_binding_c/subscriber.h>
#include <iceoryx_binding_c/types.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its greatest. */
#define QUEUE_DEPTH 256
#define SPINS_BEFORE_YIELD 2000

static pid_t daemon_pid;

struct end {
	iox_pub_t publisher;
	iox_sub_t subscriber;
	iox_pub_storage_t publisher_storage;
	iox_sub_storage_t subscriber_storage;
	/* The size, and then the payload. */
	const size_t *chunk;
};

static void write_file(const char *path, const char *format, unsigned id)
{
	int fd = open(path, O_WRONLY);

	require(fd >= 0 && dprintf(fd, format, id) > 0, "cannot set a user namespace up");
	close(fd);
}

static void run_daemon(void *context, unsigned)
{
	uid_t user = geteuid();
	gid_t group = getegid();

	require(unshare(CLONE_NEWNS | (user ? CLONE_NEWUSER : 0)) == 0,
		"the iceoryx cases need a mount namespace");
	if (user) {
		write_file("/proc/self/setgroups", "deny", 0);
		write_file("/proc/self/uid_map", "0 %u 1", user);
		write_file("/proc/self/gid_map", "0 %u 1", group);
	}
	require(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
			mount("tmpfs", "/tmp", "tmpfs", 0, NULL) == 0 &&
			mount("tmpfs", "/dev/shm", "tmpfs", 0, NULL) == 0 &&
			freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr),
		"cannot give iceoryx folders of its own");
	*(atomic_uint *)context = true;
	execlp("iox-roudi", "iox-roudi", "--monitoring-mode", "off", "--log-level", "off", NULL);
	give_up("cannot run iox-roudi");
}

static pid_t start_daemon(void)
{
	atomic_uint *mounted = shared_new(sizeof(*mounted));
	char socket[64];

	daemon_pid = spawn(1, run_daemon, mounted);
	snprintf(socket, sizeof(socket), "/proc/%d/root/tmp/roudi", daemon_pid);
	while (!*mounted || access(socket, F_OK) != 0) {
		require(waitpid(daemon_pid, NULL, WNOHANG) == 0, "iox-roudi has ended");
		usleep(1000);
	}
	shared_free(mounted, sizeof(*mounted));
	return daemon_pid;
}

static void enter_namespace(const char *kind)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/ns/%s", daemon_pid, kind);
	fd = open(path, O_RDONLY);
	require(setns(fd, 0) == 0, "cannot enter iceoryx's namespace");
	close(fd);
}

static struct end *new_end(void)
{
	static bool has_joined;
	struct end *end = calloc(1, sizeof(*end));
	char name[32];

	require(end, "out of memory");
	if (has_joined)
		return end;
	has_joined = true;
	if (geteuid())
		enter_namespace("user");
	enter_namespace("mnt");
	snprintf(name, sizeof(name), "perf%d", getpid());
	iox_set_loglevel(Iceoryx_LogLevel_Off);
	iox_runtime_init(name);
	return end;
}

static void *open_sender(const char *topic, unsigned)
{
	struct end *end = new_end();
	iox_pub_options_t options;

	iox_pub_options_init(&options);
	options.subscriberTooSlowPolicy = ConsumerTooSlowPolicy_WAIT_FOR_CONSUMER;
	end->publisher = iox_pub_init(&end->publisher_storage, "perf", "perf", topic, &options);
	return end;
}

static void *open_receiver(const char *topic, unsigned)
{
	struct end *end = new_end();
	iox_sub_options_t options;

	iox_sub_options_init(&options);
	options.queueCapacity = QUEUE_DEPTH;
	options.queueFullPolicy = QueueFullPolicy_BLOCK_PRODUCER;
	end->subscriber = iox_sub_init(&end->subscriber_storage, "perf", "perf", topic, &options);
	return end;
}

static void await_receiver(void *sender, unsigned)
{
	while (!iox_pub_has_subscribers(((struct end *)sender)->publisher))
		usleep(1000);
}

static void send_messages(void *sender, const struct shmbus_payload *messages, size_t count)
{
	iox_pub_t publisher = ((struct end *)sender)->publisher;

	for (size_t i = 0; i < count; i++) {
		void *chunk;

		require(iox_pub_loan_chunk(publisher, &chunk,
					   (uint32_t)(sizeof(size_t) + messages[i].size)) ==
				AllocationResult_SUCCESS,
			"iceoryx has no chunk to lend");
		*(size_t *)chunk = messages[i].size;
		memcpy((size_t *)chunk + 1, messages[i].data, messages[i].size);
		iox_pub_publish_chunk(publisher, chunk);
	}
}

static struct shmbus_payload receive_message(void *receiver)
{
	struct end *end = receiver;

	if (end->chunk)
		iox_sub_release_chunk(end->subscriber, end->chunk);
	for (unsigned spins = 1; iox_sub_take_chunk(end->subscriber, (const void **)&end->chunk) !=
				 ChunkReceiveResult_SUCCESS;
	     spins++)
		if (spins % SPINS_BEFORE_YIELD == 0)
			sched_yield();
	return (struct shmbus_payload){ end->chunk + 1, *end->chunk };
}

static void close_end(void *context)
{
	struct end *end = context;

	if (end->publisher)
		iox_pub_deinit(end->publisher);
	else
		iox_sub_deinit(end->subscriber);
	free(end);
}

const struct transport iceoryx_transport = { "iceoryx",      open_sender,   open_receiver,
					     await_receiver, send_messages, receive_message,
					     close_end,      start_daemon };
