/* The rate of messages from one bus to another, beside the NATS client's own on the same broker. */
#include "report.h"

#include <fcntl.h>
#include <glib.h>
#include <nats/nats.h>
#include <string.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define DURATION_NS 1000000000
/* Before the clock starts, these fill the pipeline, which takes long if they are large. */
#define WARM_UP_MESSAGES 16
#define MESSAGES_MIN 64
#define PATIENCE_MS 20000
#define ROUNDS 3
/*
 * Core NATS drops what a slow consumer cannot hold. So on both sides of the comparison the sender
 * stays at most this far ahead of the receiver, which checks that every message arrives.
 */
#define WINDOW_BYTES (16 * MIB)
#define WINDOW_MESSAGES ((size_t)256 * 1024)

struct run {
	size_t size;
	const struct ends *ends;
	atomic_uint ready;
	double rate;
	/* 0 until the sender knows it, which is before it sends the last message. */
	atomic_uint_fast64_t total;
	alignas(64) atomic_uint_fast64_t received;
};

struct ends {
	void (*open)(bool sends);
	void (*send)(const void *data, size_t size);
	/* It returns the message's number. */
	uint64_t (*receive)(size_t size);
};

static char *url;
static struct shmbus_channel *channel;
static natsConnection *connection;
static natsSubscription *subscription;

static uint64_t number_of(const void *data, size_t size, size_t due_size)
{
	uint64_t number;

	require(size == due_size, "a message has the wrong size");
	memcpy(&number, data, sizeof(number));
	return number;
}

static void bus_open(bool sends)
{
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = sends ? SHMBUS_POST_ONLY : 0 };
	struct shmbus *bus;

	must(shmbus_open(scratch_path(sends ? "here" : "there"), NULL, &bus));
	must(shmbus_channel_open(bus, "rate", &options, &channel));
}

static void bus_send(const void *data, size_t size)
{
	must(shmbus_post(channel, data, size, SHMBUS_FOREVER));
}

static uint64_t bus_receive(size_t size)
{
	struct shmbus_message message;

	must(shmbus_receive(channel, &message, PATIENCE_MS * INT64_C(1000000)));
	return number_of(message.data, message.size, size);
}

static void client_open(bool sends)
{
	require(natsConnection_ConnectTo(&connection, url) == NATS_OK, "cannot reach the broker");
	require(sends || (natsConnection_SubscribeSync(&subscription, connection, "rate") ==
				  NATS_OK &&
			  natsSubscription_SetPendingLimits(subscription, -1, -1) == NATS_OK &&
			  natsConnection_Flush(connection) == NATS_OK),
		"cannot subscribe");
}

static void client_send(const void *data, size_t size)
{
	require(natsConnection_Publish(connection, "rate", data, (int)size) == NATS_OK,
		"cannot publish");
}

static uint64_t client_receive(size_t size)
{
	natsMsg *message;
	uint64_t number;

	require(natsSubscription_NextMsg(&message, subscription, PATIENCE_MS) == NATS_OK,
		"no message came from the broker");
	number = number_of(natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message), size);
	natsMsg_Destroy(message);
	return number;
}

static const struct ends bridged = { bus_open, bus_send, bus_receive };
static const struct ends direct = { client_open, client_send, client_receive };

/* How many messages go between looks at the clock and at the other end. */
static uint64_t stride_of(const struct run *run)
{
	return MAX(64 * KIB / run->size, 1);
}

static void send_all(struct run *run)
{
	uint64_t window = CLAMP(WINDOW_BYTES / run->size, 4, WINDOW_MESSAGES), number = 0;
	int64_t deadline = now_ns() + DURATION_NS;
	char *message = memset(g_malloc(run->size), 'm', run->size);

	while (!run->total) {
		while (number - run->received >= window)
			usleep(200);
		if (now_ns() > deadline && number >= MESSAGES_MIN)
			run->total = number + stride_of(run);
		for (uint64_t end = number + stride_of(run); number < end; number++) {
			memcpy(message, &number, sizeof(number));
			run->ends->send(message, run->size);
		}
	}
	/* The client sends its last bytes from a thread. */
	while (run->received < run->total)
		usleep(1000);
	g_free(message);
}

static void receive_all(struct run *run)
{
	uint64_t number = 0, warmed_at = 0;
	int64_t began = 0;

	for (; !run->total || number < run->total; run->received = number) {
		for (uint64_t end = number + stride_of(run); number < end; number++)
			require(run->ends->receive(run->size) == number, "a message is missing");
		if (!warmed_at && number >= WARM_UP_MESSAGES) {
			warmed_at = number;
			began = now_ns();
		}
	}
	run->rate = (double)(number - warmed_at) * 1e9 / (double)(now_ns() - began);
}

static void play(void *context, unsigned number)
{
	struct run *run = context;

	unpin();
	run->ends->open(number);
	meet(&run->ready, 2);
	(number ? send_all : receive_all)(run);
}

static struct figure measure(const struct ends *ends, size_t size)
{
	struct run *run = shared_new(sizeof(*run));
	struct figure rate = { .unit = PER_SECOND };

	run->size = size;
	run->ends = ends;
	run_processes(2, play, run);
	rate.value = run->rate;
	shared_free(run, sizeof(*run));
	return rate;
}

struct daemon {
	const char *const *arguments;
	pid_t pid;
	/* The pipe of its stderr, which stays open, since a write would otherwise end it. */
	int errors[2];
	FILE *log;
};

static void execute(void *context, unsigned)
{
	const struct daemon *daemon = context;

	unpin();
	dup2(daemon->errors[1], STDERR_FILENO);
	execvp(daemon->arguments[0], (char *const *)daemon->arguments);
	give_up(daemon->arguments[0]);
}

/* Waits until it has printed `words`, and returns the rest of that line until the next call. */
static char *start_daemon(struct daemon *daemon, const char *const *arguments, const char *words)
{
	static char line[512];
	char *found = NULL;

	require(pipe2(daemon->errors, O_CLOEXEC) == 0, "cannot make a pipe");
	daemon->arguments = arguments;
	daemon->pid = spawn(0, execute, daemon);
	close(daemon->errors[1]);
	daemon->log = fdopen(daemon->errors[0], "r");
	require(daemon->log, "cannot read a pipe");
	while (!found && fgets(line, sizeof(line), daemon->log))
		found = strstr(line, words);
	require(found, "the broker or a bridge did not start");
	return g_strchomp(found + strlen(words));
}

static void start_broker(struct daemon *broker, size_t size)
{
	const char *path = scratch_path("broker.conf");

	/* The default limits, unless the client alone could not send such messages then. */
	require(g_file_set_contents(
			path, size > MIB ? "max_payload: 32MB, max_pending: 256MB" : "port: -1", -1,
			NULL),
		"cannot configure the broker");
	url = g_strdup(start_daemon(
		broker,
		(const char *[]){ "nats-server", "-c", path, "-a", "127.0.0.1", "-p", "-1", NULL },
		"client connections on "));
}

static void start_bridge(struct daemon *bridge, const char *bus)
{
	static const char busctl[] = BUILD_DIR "/busctl";

	start_daemon(bridge,
		     (const char *[]){ busctl, "bridge", "--bus", scratch_path(bus), "--nats", url,
				       "rate", NULL },
		     "bridging");
}

/* Each side gets a new broker, whose speed depends on the heap that earlier traffic has left. */
static struct figure measure_anew(const struct ends *ends, size_t size)
{
	struct daemon daemons[3];
	struct figure rate;
	size_t count = 0;

	start_broker(&daemons[count++], size);
	if (ends == &bridged) {
		start_bridge(&daemons[count++], "here");
		start_bridge(&daemons[count++], "there");
	}
	rate = measure(ends, size);
	while (count--) {
		dismiss(daemons[count].pid);
		fclose(daemons[count].log);
	}
	/* On a bus that has had a bridge, the next begins with a gap. */
	unlink(scratch_path("here"));
	unlink(scratch_path("there"));
	g_free(url);
	return rate;
}

static void compare(const struct benchmark *benchmark, struct result *result)
{
	result->own = measure_anew(&bridged, benchmark->size);
	result->baseline = measure_anew(&direct, benchmark->size);
	result->baseline_name = "NATS client";
}

static const struct benchmark rates[] = {
	{ "8 B", compare, .faster = 0.8, .size = 8 },
	{ "64 B", compare, .faster = 0.8, .size = 64 },
	{ "1 KiB", compare, .faster = 0.8, .size = KIB },
	{ "5 kB", compare, .faster = 0.8, .size = 5000 },
	{ "16 KiB", compare, .faster = 0.8, .size = 16 * KIB },
	{ "64 KiB", compare, .faster = 0.8, .size = 64 * KIB },
	{ "300 kB", compare, .faster = 0.8, .size = 300000 },
	{ "1 MiB", compare, .faster = 0.8, .size = MIB },
	{ "16 MiB", compare, .faster = 0.8, .size = 16 * MIB },
	{},
};

int main(int, char **argv)
{
	struct report report = { .text = stdout, .prefixes = argv + 1, .rounds = ROUNDS };

	harness_begin(NULL);
	report_run(&report, rates);
	require(report.rows, "no case's name starts with that");
	harness_end();
	return report.misses != 0;
}
