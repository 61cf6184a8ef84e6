#include "sweep.h"

#include "store.h"

#include <inttypes.h>

#define REPAIR_STEPS_MAX 1500
#define PATHS_MAX 3

static struct child *victim;
static bool victim_is_stopped;

void sweep_pause(void)
{
	say(0);
	await_cue();
}

struct child *sweep_resume(void)
{
	if (victim && victim_is_stopped)
		resume_child(victim);
	victim_is_stopped = false;
	return victim;
}

static void begin_trial(const struct scenario *scenario)
{
	if (scenario->set_up)
		scenario->set_up();
	victim = spawn(scenario->victim, NULL);
	if (scenario->before) {
		hear(victim);
		scenario->before(victim);
		tell(victim);
	}
}

static void count_peer(void *count, const struct shmbus_peer *peer)
{
	*(int *)count += peer->client != 0;
}

static void count_request(void *count, const struct shmbus_request_info *request)
{
	*(int *)count += request->client != 0;
}

static void count_handles(void *count, const struct shmbus_channel_info *channel)
{
	*(int *)count += (int)(channel->listener_count + channel->post_only_count);
}

static void end_trial(void)
{
	struct shmbus *bus;
	int left = 0;

	kill_all_children();
	close_all();
	bus = disown(inspect_bus());
	must_succeed(shmbus_peers(bus, count_peer, &left));
	must_succeed(shmbus_lock_query(bus, count_request, &left));
	must_succeed(shmbus_channel_query(bus, count_handles, &left));
	shmbus_close(bus);
	must(left == 0);
	must_succeed(shmbus_destroy(NULL));
}

/* It does what finishes or clears away another's work: settling a queue, and taking seats and
 * blocks. */
static void repair(void *)
{
	struct shmbus *bus = open_bus();
	struct shmbus_store *store = store_info(bus).version ? open_store(bus, 0) : NULL;
	struct shmbus_lock *lock;

	trace_begin();
	if (store)
		set_text(store, "repair", "");
	lock = open_lock(bus, "l");
	if (try_acquire(lock, SHMBUS_SHARED) == 0)
		shmbus_lock_release(lock);
	shmbus_reserve(open_channel(bus, "news", SHMBUS_POST_ONLY), 64, 0, &(void *){ NULL });
	trace_end();
	stay();
}

/* False if the victim took a path without that point, as it can when a clock decides. */
static bool run_trial(const struct scenario *scenario, struct halt_point point, enum fate fate,
		      GRand *random)
{
	bool halted;

	begin_trial(scenario);
	victim_is_stopped = halted = trace_halt_at(victim, point);
	/* It is running to its end, and may exit before a kill arrives. */
	if (!halted && fate & (KILLED | KILLED_TWICE))
		fate = STOPPED;
	if (fate == KILLED || fate == KILLED_TWICE) {
		kill_child(victim);
		victim = NULL;
	}
	if (fate == KILLED_TWICE) {
		struct child *repairer = spawn(repair, NULL);

		trace_halt_after(repairer, (unsigned)g_rand_int_range(random, 0, REPAIR_STEPS_MAX));
		kill_child(repairer);
	}
	require_sound_bus();
	scenario->judge(fate);
	end_trial();
	return halted;
}

static void report(unsigned points, unsigned trials)
{
	const char *path = getenv("SHMBUS_SWEEP_REPORT");
	FILE *file = path ? fopen(path, "a") : NULL;

	if (file) {
		fprintf(file, "%u %u %s\n", points, trials, criterion_current_test->name);
		fclose(file);
	}
}

/* False if too few trials took the path that was traced, which can itself be the odd one. */
static bool sweep_one_path(const struct scenario *scenario)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GArray) points = NULL;
	bool every_instruction = getenv("SHMBUS_SWEEP_ALL");
	unsigned wanted = 0, reached = 0, trials = 0;

	begin_trial(scenario);
	points = trace_points(victim);
	scenario->judge(STOPPED);
	end_trial();
	for (guint i = 0; i < points->len; i++) {
		struct halt_point *point = &g_array_index(points, struct halt_point, i);
		unsigned fates = KILLED | STOPPED | scenario->more_fates;
		bool halted = false;

		if (point->follows_change)
			fates |= KILLED_TWICE;
		else if (!every_instruction && (i + 1 == points->len || !point[1].follows_change))
			continue;
		for (enum fate fate = KILLED; fate <= KILLED_TWICE; fate *= 2) {
			describe_failures("at halt point %u of %u (%#" PRIxPTR
					  ", pass %u), fate %d",
					  i, points->len, point->address, point->visit, fate);
			if (fates & fate && run_trial(scenario, *point, fate, random)) {
				halted = true;
				trials++;
			}
		}
		wanted++;
		reached += halted;
	}
	if (reached < wanted * 3 / 4)
		return false;
	report(reached, trials);
	return true;
}

void sweep(const struct scenario *scenario)
{
	for (int paths = 1; !sweep_one_path(scenario); paths++)
		cr_assert_lt(paths, PATHS_MAX, "too few of its halt points were reached");
}
