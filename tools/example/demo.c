/*
 * Runs three nodes on one database, and kills their leader in the middle of the others' writes.
 * Then it checks that no write was lost or doubled, and that no read was stale.
 */
#include "node.h"

#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NODES 3
/* Each node adds to its own item and reads them all: at least this often before the kill, and
 * after. */
#define WRITES_EACH 300
#define READS_PER_WRITE 60
#define PATIENCE_NS INT64_C(5000000000)
#define PACE_US 100

static const char *const labels[NODES] = { "node A", "node B", "node C" };

/* What the nodes and the demo share, apart from the bus. */
static struct stage {
	atomic_bool is_over;
	atomic_int finished;
	struct report {
		/* Its writes that have begun, and that have returned. */
		_Atomic int64_t begun;
		_Atomic int64_t acknowledged;
		int64_t repeats, wrong_levels, stale_reads, final_levels[NODES];
		struct shmbus_cache_counters counters;
	} reports[NODES];
} *stage;

static char folder[PATH_MAX - 32], bus_path[PATH_MAX], db_path[PATH_MAX];
static struct shmbus *bus;
static struct shmbus_db *db;
static pid_t nodes[NODES];
static volatile sig_atomic_t interrupted;

static void must(int rc)
{
	if (rc < 0)
		errx(EXIT_FAILURE, "%s", shmbus_last_error());
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void write_and_read(struct node node, int number)
{
	struct report *report = &stage->reports[number];
	uint32_t repeated;

	report->begun++;
	report->wrong_levels += node_add_stock(node, number, &repeated) != report->begun;
	report->acknowledged++;
	report->repeats += repeated;
	for (int i = 0; i < READS_PER_WRITE; i++) {
		int64_t least = stage->reports[i % NODES].acknowledged;

		report->stale_reads += node_read_stock(node, i % NODES) < least;
	}
}

static void run_node(int number)
{
	struct node node = node_open(bus_path, labels[number], db_path);
	struct report *report = &stage->reports[number];

	while (!stage->is_over)
		write_and_read(node, number);
	for (stage->finished++; stage->finished < NODES - 1;)
		usleep(PACE_US);
	for (int item = 0; item < NODES; item++)
		report->final_levels[item] = node_read_stock(node, item);
	must(shmbus_cache_count(node.cache, &report->counters));
	node_close(node);
}

static void clean_up(void)
{
	static const char *const suffixes[] = { "", "-wal", "-shm", "-journal" };
	char path[sizeof(db_path) + 16];

	for (int i = 0; i < NODES; i++)
		if (nodes[i] > 0 && kill(nodes[i], SIGKILL) == 0)
			waitpid(nodes[i], NULL, 0);
	shmbus_db_close(db);
	shmbus_close(bus);
	shmbus_destroy(bus_path);
	for (size_t i = 0; i < sizeof(suffixes) / sizeof(*suffixes); i++) {
		snprintf(path, sizeof(path), "%s%s", db_path, suffixes[i]);
		unlink(path);
	}
	rmdir(folder);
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

static void await_writes(void)
{
	for (int i = 0; i < NODES; i++) {
		const _Atomic int64_t *count = &stage->reports[i].acknowledged;

		/* The patience is for each write, so a slow machine only takes longer. */
		for (int64_t seen = *count, goal = seen + WRITES_EACH; nodes[i] && seen < goal;
		     seen = *count)
			for (int64_t since = now_ns(); *count == seen;)
				pace(since, labels[i]);
	}
}

/* Update *leader to the next one that is announced, and say which node it is. */
static int await_leader(struct shmbus_leader *leader)
{
	int number = 0;

	do
		must(shmbus_leader_watch(bus, shmbus_db_name(db), leader, PATIENCE_NS));
	while (!leader->token);
	while (number < NODES - 1 && nodes[number] != leader->pid)
		number++;
	printf("%s (pid %d) has the database, with token %" PRIu64 "\n", labels[number],
	       leader->pid, leader->token);
	return number;
}

/* The leader tells of a commit just before it replies, which is the worst moment to die in. */
static void await_commit(void)
{
	struct shmbus_channel_options lossy = { .size = sizeof(lossy),
						.flags = SHMBUS_LOSSY,
						.spin_ns = SHMBUS_FOREVER };
	struct shmbus_channel *changes;
	struct shmbus_message message;

	must(shmbus_channel_open(bus, shmbus_db_name(db), &lossy, &changes));
	must(shmbus_receive(changes, &message, PATIENCE_NS));
	shmbus_channel_close(changes);
}

static void kill_leader(void)
{
	struct shmbus_leader leader = {};
	int victim = await_leader(&leader);
	int64_t since;

	await_writes();
	puts("killing it with SIGKILL, in the middle of everyone's writes");
	await_commit();
	since = now_ns();
	kill(nodes[victim], SIGKILL);
	await_leader(&leader);
	printf("handover took %.2f ms\n", (double)(now_ns() - since) / 1e6);
	waitpid(nodes[victim], NULL, 0);
	nodes[victim] = 0;
}

static void await_exit(int number)
{
	int64_t since = now_ns();
	int status;

	while (waitpid(nodes[number], &status, WNOHANG) == 0)
		pace(since, labels[number]);
	nodes[number] = 0;
	if (status != 0)
		errx(EXIT_FAILURE, "%s failed", labels[number]);
}

/* Against the file itself. Only the write that its own node died in may have gone either way. */
static int64_t count_faults(const bool survived[NODES])
{
	struct node fresh = node_open(bus_path, "judge", db_path);
	int64_t faults = 0;

	for (int item = 0; item < NODES; item++) {
		const struct report *report = &stage->reports[item];
		int64_t level = node_read_stock(fresh, item);

		printf("%s: %" PRId64 " writes acknowledged, %" PRId64 " in the file, %" PRId64
		       " answered from the log; %" PRId64 " stale reads",
		       labels[item], report->acknowledged, level, report->repeats,
		       report->stale_reads);
		printf(survived[item] ? ", %" PRIu64 " cache hits\n" : " (killed)\n",
		       report->counters.hits);
		faults += report->wrong_levels + report->stale_reads +
			  (level < report->acknowledged || level > report->begun);
		for (int reader = 0; reader < NODES; reader++)
			faults += survived[reader] &&
				  stage->reports[reader].final_levels[item] != level;
	}
	node_close(fresh);
	return faults;
}

int main(void)
{
	struct shmbus_db_options onlooker = { .size = sizeof(onlooker),
					      .flags = SHMBUS_NEVER_LEAD };
	const char *parent = getenv("SHMBUS_DIR");
	bool survived[NODES];

	snprintf(folder, sizeof(folder), "%s/shmbus-demo.XXXXXX",
		 parent && *parent ? parent : "/dev/shm");
	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (stage == MAP_FAILED || !mkdtemp(folder))
		err(EXIT_FAILURE, "cannot set the stage");
	snprintf(bus_path, sizeof(bus_path), "%s/bus", folder);
	snprintf(db_path, sizeof(db_path), "%s/shop.db", folder);
	setvbuf(stdout, NULL, _IOLBF, 0);
	start_nodes();
	must(shmbus_open(bus_path, NULL, &bus));
	must(shmbus_db_open(bus, db_path, &onlooker, &db));
	kill_leader();
	await_writes();
	stage->is_over = true;
	for (int i = 0; i < NODES; i++) {
		survived[i] = nodes[i];
		if (survived[i])
			await_exit(i);
	}
	if (count_faults(survived))
		errx(EXIT_FAILURE, "FAILED: a write was lost or doubled, or a read was stale");
	puts("ok: no write was lost or doubled, no read was stale, and the survivors' caches "
	     "agree");
	return EXIT_SUCCESS;
}
