/*
 * shmbus-chaos SECONDS [SEED]: workers use one bus while they are killed, stopped, resumed and
 * replaced. The run goes in rounds. After each, all leave, the bus must be empty and sound, and the
 * checker reads the round's histories. The seed fixes every choice, but not the scheduling.
 */
#include "worker.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKERS 16
#define ROUND_US (G_USEC_PER_SEC * 3 / 2)
#define BLOW_INTERVAL_MAX_US 1500
#define ROUND_SECONDS_MAX 120
/* The budgets of three channels and of sixteen inboxes come to more than this, but never at once.
 */
#define BUS_BYTES_MAX (INT64_C(256) << 20)

struct place {
	pid_t pid;
	unsigned number;
	bool stopped;
};

struct run {
	const char *path;
	GRand *random;
	struct shmbus *bus;
	struct place places[WORKERS];
	unsigned workers_made;
	volatile int *ending;
	uint64_t rounds, kills, stops;
	int64_t peak_bytes;
};

static void fill_place(struct run *run, struct place *place)
{
	guint32 seed = g_rand_int(run->random);

	*place = (struct place){ .number = ++run->workers_made };
	place->pid = fork();
	if (place->pid < 0)
		err(1, "cannot fork");
	if (place->pid)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* So that the conductor keeps its pace, and its blows land in running code. */
	(void)!nice(10);
	worker_run(place->number, seed, run->rounds % 4 == 1, run->ending);
	_exit(0);
}

static bool has_ended(struct place *place, int options, bool was_killed)
{
	int status;

	if (waitpid(place->pid, &status, options) == 0)
		return false;
	if (status != 0 && !(was_killed && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL))
		errx(1, "worker %u failed with wait status %#x", place->number, status);
	return true;
}

static void strike(struct run *run, struct place *place)
{
	int dice = g_rand_int_range(run->random, 0, 100);

	if (has_ended(place, WNOHANG, false)) {
		fill_place(run, place);
	} else if (dice < 45) {
		history_add(KILLING, place->number, 0, 0, 0);
		kill(place->pid, SIGKILL);
		has_ended(place, 0, true);
		run->kills++;
		fill_place(run, place);
	} else if (place->stopped || dice < 65) {
		kill(place->pid, place->stopped ? SIGCONT : SIGSTOP);
		place->stopped = !place->stopped;
		run->stops += place->stopped;
	}
}

static void resume_all(struct run *run)
{
	for (struct place *place = run->places; place < run->places + WORKERS; place++) {
		if (place->stopped)
			kill(place->pid, SIGCONT);
		place->stopped = false;
	}
}

static void count_peer(void *count, const struct shmbus_peer *peer)
{
	*(int *)count += peer->pid != getpid();
}

static void count_request(void *count, const struct shmbus_request_info *request)
{
	*(int *)count += request->client != 0;
}

static void count_handles(void *count, const struct shmbus_channel_info *channel)
{
	*(int *)count += (int)(channel->listener_count + channel->post_only_count);
}

static void print_problem(void *, const char *problem)
{
	warnx("%s", problem);
}

static void require_empty_bus(struct run *run)
{
	struct stat file;
	int left = -CHANNELS;

	if (shmbus_check(run->bus, print_problem, NULL) < 0 ||
	    shmbus_peers(run->bus, count_peer, &left) < 0 ||
	    shmbus_lock_query(run->bus, count_request, &left) < 0 ||
	    shmbus_channel_query(run->bus, count_handles, &left) < 0)
		errx(1, "%s", shmbus_last_error());
	if (left)
		errx(1, "%d clients, requests or handles have leaked", left);
	if (stat(run->path, &file) < 0 || file.st_blocks * S_BLKSIZE > BUS_BYTES_MAX)
		errx(1, "the bus has leaked memory");
	run->peak_bytes = MAX(run->peak_bytes, file.st_blocks * S_BLKSIZE);
}

static void run_checker(struct run *run)
{
	g_autofree char *count = g_strdup_printf("%u", run->workers_made);
	int status;

	if (!g_spawn_sync(NULL, (char *[]){ BUILD_DIR "/shmbus-chaos-checker", count, NULL }, NULL,
			  G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, NULL, &status, NULL) ||
	    status != 0)
		errx(1, "round %" PRIu64 " broke a promise", run->rounds);
}

static void play_round(struct run *run)
{
	gint64 end = g_get_monotonic_time() + ROUND_US;

	alarm(ROUND_SECONDS_MAX);
	history_begin(0);
	*run->ending = false;
	run->workers_made = 0;
	for (int i = 0; i < WORKERS; i++)
		fill_place(run, &run->places[i]);
	while (g_get_monotonic_time() < end) {
		g_usleep((gulong)g_rand_int_range(run->random, 0, BLOW_INTERVAL_MAX_US));
		/* Long stops fill rings and stall queues, so every other round has none. */
		if (run->rounds % 2)
			resume_all(run);
		strike(run, &run->places[g_rand_int_range(run->random, 0, WORKERS)]);
	}
	*run->ending = true;
	resume_all(run);
	for (int i = 0; i < WORKERS; i++)
		has_ended(&run->places[i], 0, false);
	run->rounds++;
	require_empty_bus(run);
	run_checker(run);
}

int main(int argc, char **argv)
{
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .flags = SHMBUS_POST_ONLY };
	guint32 seed = argc > 2 ? (guint32)strtoul(argv[2], NULL, 10) : 1;
	struct run run = { .path = getenv("SHMBUS"), .random = g_rand_new_with_seed(seed) };
	struct shmbus_channel *anchors[CHANNELS];
	g_autofree char *totals = NULL;
	gint64 end;

	if (argc < 2 || !run.path)
		errx(2, "run this through tests/chaos/run");
	end = g_get_monotonic_time() + strtol(argv[1], NULL, 10) * G_USEC_PER_SEC;
	run.ending =
		mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	history_start_clock();
	values_make_sources();
	REQUIRE(shmbus_open(NULL, NULL, &run.bus) == 0);
	/* A channel that nobody had open could be made anew, with other sequences. */
	for (int i = 0; i < CHANNELS; i++)
		REQUIRE(shmbus_channel_open(run.bus, channel_names[i], &options, &anchors[i]) == 0);
	do
		play_round(&run);
	while (g_get_monotonic_time() < end);
	REQUIRE(g_file_get_contents("totals", &totals, NULL, NULL));
	printf("Chaos, seed %u: %" PRIu64 " rounds, %" PRIu64 " kills, %" PRIu64
	       " stops, a bus of at most %" PRId64 " MiB. No promise was broken in\n%s",
	       seed, run.rounds, run.kills, run.stops, run.peak_bytes >> 20, totals);
	for (int i = 0; i < CHANNELS; i++)
		shmbus_channel_close(anchors[i]);
	shmbus_close(run.bus);
	g_rand_free(run.random);
	return 0;
}
