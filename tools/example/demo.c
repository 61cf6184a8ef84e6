/* Runs three cache nodes, kills their leader, and checks that the survivors' caches agree. */
#include "cache_node.h"

#include <err.h>
#include <inttypes.h>
#include <shmbus.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NODES 3
#define WRITES 4000
#define PATIENCE_NS INT64_C(4000000000)
#define PACE_US 100

static const char *const labels[NODES] = { "node A", "node B", "node C" };

/* What the nodes and the demo share, apart from the bus. */
static struct stage {
	struct source source;
	atomic_int started;
	atomic_int retired;
	struct report {
		uint64_t values[KEYS];
		struct cache_counters counters;
	} reports[NODES];
} * stage;

static char bus_name[32];
static struct shmbus *bus;
static pid_t nodes[NODES];
static volatile sig_atomic_t interrupted;

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void read_all(struct cache_node *node, struct report *report)
{
	for (uint64_t key = 0; key < KEYS; key++)
		report->values[key] = cache_node_get(node, key);
}

static void run_node(int number)
{
	struct cache_node *node = cache_node_start(bus_name, &stage->source, labels[number]);
	struct report *report = &stage->reports[number];

	for (stage->started++; stage->source.writes_left > 0; usleep(PACE_US))
		read_all(node, report);
	cache_node_retire(node);
	for (stage->retired++; stage->retired < NODES - 1;)
		usleep(PACE_US);
	read_all(node, report);
	report->counters = cache_node_counters(node);
	cache_node_close(node);
}

static void clean_up(void)
{
	for (int i = 0; i < NODES; i++)
		if (nodes[i] > 0 && kill(nodes[i], SIGKILL) == 0)
			waitpid(nodes[i], NULL, 0);
	shmbus_close(bus);
	shmbus_destroy(bus_name);
}

static void interrupt(int number)
{
	interrupted = number;
}

static void start_nodes(void)
{
	for (int i = 0; i < NODES; i++) {
		nodes[i] = fork();
		if (nodes[i] == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			run_node(i);
			_exit(EXIT_SUCCESS);
		}
	}
	atexit(clean_up);
	signal(SIGINT, interrupt);
	signal(SIGTERM, interrupt);
	signal(SIGHUP, interrupt);
	signal(SIGPIPE, interrupt);
}

static void pace(int64_t since, const char *awaited)
{
	if (interrupted || now_ns() - since > PATIENCE_NS)
		errx(EXIT_FAILURE, "gave up waiting for %s", awaited);
	usleep(PACE_US);
}

/* Update *leader to the next one that is announced. */
static void await_leader(struct shmbus_leader *leader)
{
	do
		if (shmbus_leader_watch(bus, "writer", leader, PATIENCE_NS) < 0)
			errx(EXIT_FAILURE, "%s", shmbus_last_error());
	while (!leader->token);
}

static void kill_leader(void)
{
	struct shmbus_leader leader = { 0 };
	int64_t since = now_ns();
	int victim = 0;

	await_leader(&leader);
	printf("%s (pid %d) leads, with token %" PRIu64 "\n", leader.value, leader.pid,
	       leader.token);
	while (stage->started < NODES || stage->source.writes_left > WRITES / 2)
		pace(since, "the leader to write");
	while (victim < NODES - 1 && nodes[victim] != leader.pid)
		victim++;
	printf("killing it with SIGKILL after %d writes\n", WRITES - stage->source.writes_left);
	since = now_ns();
	kill(nodes[victim], SIGKILL);
	await_leader(&leader);
	printf("%s (pid %d) leads, with token %" PRIu64 "\nhandover took %.2f ms\n", leader.value,
	       leader.pid, leader.token, (double)(now_ns() - since) / 1e6);
	waitpid(nodes[victim], NULL, 0);
	nodes[victim] = 0;
}

static int count_stale(int number)
{
	const struct report *report = &stage->reports[number];
	int64_t since = now_ns();
	int stale = 0, status;

	while (waitpid(nodes[number], &status, WNOHANG) == 0)
		pace(since, labels[number]);
	nodes[number] = 0;
	if (status != 0)
		errx(EXIT_FAILURE, "%s failed", labels[number]);
	for (int key = 0; key < KEYS; key++)
		stale += report->values[key] != stage->source.values[key];
	printf("%s: %" PRIu64 " hits, %" PRIu64 " invalidations made, %" PRIu64
	       " received, %d of %d keys stale\n",
	       labels[number], report->counters.hits, report->counters.invalidations_made,
	       report->counters.invalidations_received, stale, KEYS);
	return stale;
}

int main(void)
{
	int stale = 0;

	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (stage == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	stage->source.writes_left = WRITES;
	snprintf(bus_name, sizeof(bus_name), "demo-%d", getpid());
	setvbuf(stdout, NULL, _IOLBF, 0);
	start_nodes();
	if (shmbus_open(bus_name, NULL, &bus) < 0)
		errx(EXIT_FAILURE, "%s", shmbus_last_error());
	kill_leader();
	for (int i = 0; i < NODES; i++)
		stale += nodes[i] ? count_stale(i) : 0;
	puts(stale ? "FAILED: the survivors' caches are stale"
		   : "ok: the survivors' caches agree with each other and with the source");
	return stale ? EXIT_FAILURE : EXIT_SUCCESS;
}
