/* Fail the first allocation or system call, then the second, until a trial needs no more. */
#include "allocator.h"
#include "census.h"
#include "scenario.h"
#include "tracer.h"

#include <criterion/parameterized.h>
#include <pthread.h>
#include <urcu/urcu-bp.h>

TestSuite(failure, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 100);

/* The library gives ENOSPC a meaning, and the C library turns ENOMEM into EAGAIN. */
static const int system_errors[] = { ENOSPC, ENOMEM };

struct trial {
	const struct scenario *scenario;
	/* Which one fails; 0 for none. */
	int allocation;
	int system_call;
	int error;
};

/* Criterion starts each test with an exec. Caches of thread stacks and heaps would pass for leaks.
 */
[[gnu::constructor]] static void turn_caches_off(void)
{
	setenv("GLIBC_TUNABLES", "glibc.pthread.stack_cache_size=0:glibc.malloc.arena_max=1", true);
	setenv("G_SLICE", "always-malloc", true);
}

static void close_fixture(struct fixture *f)
{
	shmbus_caller_close(f->caller);
	shmbus_server_close(f->server);
	shmbus_store_close(f->store);
	shmbus_store_close(f->peers_store);
	shmbus_cache_close(f->cache);
	free(f->value.data);
	shmbus_channel_close(f->channel);
	shmbus_channel_close(f->peers_channel);
	shmbus_lock_close(f->lock);
	shmbus_lock_close(f->peers_lock);
	shmbus_election_close(f->election);
	shmbus_election_close(f->peers_election);
	shmbus_close(f->bus);
	shmbus_close(f->peer);
}

/* The bus is looked at from outside, since the scenario may have no client left. */
static struct bus_census examine_bus(void)
{
	struct shmbus_options options = { .size = sizeof(options), .flags = SHMBUS_INSPECT };
	struct bus_census census = {};
	struct shmbus *bus;

	if (access(bus_file(), F_OK) != 0)
		return census;
	must_succeed(shmbus_open(NULL, &options, &bus));
	must_succeed(shmbus_check(bus, NULL, NULL));
	census = census_of_bus(bus);
	shmbus_close(bus);
	return census;
}

static bool names_the_cause(int rc, int error)
{
	const char *text = shmbus_last_error();

	if (rc != -error)
		return false;
	return strstr(text, strerror(error)) ||
	       (error == ENOMEM &&
		(strstr(text, "out of memory") || strstr(text, strerror(EAGAIN))));
}

static int operate(const struct trial *trial, struct fixture *f)
{
	bool reached;
	int rc;

	if (trial->system_call)
		trace_begin();
	allocator_fail_at(trial->allocation);
	rc = trial->scenario->operation(f);
	reached = allocator_relent();
	trace_end();
	say(trial->allocation && reached);
	return rc;
}

static void *end_at_once(void *unused)
{
	return unused;
}

/* Says whether the allocation was reached, whether the operation failed, and the bus's census. */
static void undergo(void *argument)
{
	const struct trial *trial = argument;
	const struct scenario *scenario = trial->scenario;
	struct process_census before, after;
	struct fixture f = {};
	struct bus_census census;
	pthread_t thread;
	int rc;

	/* liburcu maps its registry of threads once. */
	urcu_bp_register_thread();
	/* The end of a thread frees the stacks of those that the parent had. */
	must(pthread_create(&thread, NULL, end_at_once, NULL) == 0 &&
	     pthread_join(thread, NULL) == 0);
	EVENTUALLY((before = census_of_process()).threads == 1);
	for (int i = 0; i < STEPS_MAX && scenario->prepare[i]; i++)
		must_succeed(scenario->prepare[i](&f));
	rc = operate(trial, &f);
	say(rc != 0);
	if (rc != 0) {
		must(names_the_cause(rc, trial->error));
		examine_bus();
		must_succeed(scenario->operation(&f));
	}
	must_succeed(scenario->verify(&f));
	census = examine_bus();
	close_fixture(&f);
	must(examine_bus().slots == 0);
	/* A thread stays in /proc for a moment after it has been joined. */
	EVENTUALLY((after = census_of_process()).threads == before.threads);
	must(after.blocks == before.blocks);
	must(after.descriptors == before.descriptors);
	must(after.mapped_bytes == before.mapped_bytes);
	say(census.slots);
	say(census.seats);
}

struct outcome {
	bool was_reached;
	bool gave_error;
	struct bus_census census;
};

static struct outcome run_trial(struct trial trial)
{
	struct outcome outcome = {};
	struct child *child;

	describe_failures("in \"%s\", with allocation %d or system call %d giving %s",
			  trial.scenario->name, trial.allocation, trial.system_call,
			  strerrorname_np(trial.error));
	if (trial.scenario->set_up)
		trial.scenario->set_up();
	child = spawn(undergo, &trial);
	if (trial.system_call)
		outcome.was_reached =
			trace_fail_call(child, (unsigned)trial.system_call, trial.error);
	outcome.was_reached |= hear(child);
	outcome.gave_error = hear(child);
	outcome.census.slots = (int)hear(child);
	outcome.census.seats = (int)hear(child);
	must(await_exit(child) == 0);
	must(shmbus_destroy(NULL) == 0 || access(bus_file(), F_OK) != 0);
	return outcome;
}

/* Counts `*nth` of the trial up, and appends the totals to $SHMBUS_FAILURE_REPORT. */
static void sweep(struct trial *trial, int *nth, struct bus_census expected)
{
	const char *path = getenv("SHMBUS_FAILURE_REPORT");
	FILE *report;
	int errors = 0;

	for (*nth = 1;; ++*nth) {
		struct outcome outcome = run_trial(*trial);

		must(outcome.census.slots == expected.slots);
		must(outcome.census.seats == expected.seats);
		if (!outcome.was_reached)
			break;
		errors += outcome.gave_error;
	}
	report = path ? fopen(path, "a") : NULL;
	if (report) {
		fprintf(report, "%s %d %d %s\n",
			trial->allocation ? "allocation" : strerrorname_np(trial->error), *nth - 1,
			errors, trial->scenario->name);
		fclose(report);
	}
	*nth = 0;
}

/* NULL past the last. A test is given a number, since it runs in another address space. */
static const struct scenario *scenario_at(size_t number)
{
	const struct scenario *tables[] = { core_scenarios, upper_scenarios };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		for (const struct scenario *scenario = tables[i]; scenario->name; scenario++)
			if (!number--)
				return scenario;
	return NULL;
}

ParameterizedTestParameters(failure, of_each_call_in_turn)
{
	static size_t numbers[1024];
	size_t count = 0;

	for (; scenario_at(count); count++)
		numbers[count] = count;
	return cr_make_param_array(size_t, numbers, count);
}

ParameterizedTest(const size_t *number, failure, of_each_call_in_turn)
{
	struct trial trial = { .scenario = scenario_at(*number), .error = ENOMEM };
	struct outcome sound;

	must(trial.scenario);
	sound = run_trial(trial);
	must(!sound.gave_error);
	sweep(&trial, &trial.allocation, sound.census);
	for (size_t i = 0; i < G_N_ELEMENTS(system_errors); i++) {
		trial.error = system_errors[i];
		sweep(&trial, &trial.system_call, sound.census);
	}
}
