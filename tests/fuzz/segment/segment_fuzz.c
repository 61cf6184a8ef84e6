/*
 * Every public call, on a bus that is damaged before it is opened or while it is in use. A call may
 * fail, but not crash, hang, leak or reach outside the file, which would be a SIGBUS.
 */
#include "damage.h"
#include "feature.h"
#include "os/error.h"
#include "seed.h"

#include <unistd.h>

#define EDITS_MAX 24
#define RECENT_CALLS 4
#define ERRNO_MAX EHWPOISON

/* The input, padded with zeros. */
struct plan {
	/* None, half or all of the edits come before the bus is opened, the rest after `call`. */
	uint8_t early_halves;
	uint8_t is_cold;
	uint16_t call;
	struct edit edits[EDITS_MAX];
};

static const struct feature *const features[] = { FEATURES };
static const char untold[] = "no failure has been explained";

static struct plan plan;
static size_t edit_count, edits_made;
static int file;
static GArray *earlier_lines;
static unsigned calls, calls_when_sound;

void touch(const void *data, size_t size)
{
	/* A byte of each page, and the last. */
	for (size_t at = 0; at < size; at += 4096)
		(void)((const volatile char *)data)[at];
	if (size)
		(void)((const volatile char *)data)[size - 1];
}

void touch_text(const char *text)
{
	touch(text, strlen(text) + 1);
}

static void strike(size_t count)
{
	if (count)
		damage_file(file, plan.edits + edits_made, count, earlier_lines);
	edits_made += count;
}

static void count_call(void)
{
	if (edits_made < edit_count) {
		unsigned fatal = plan.call % (calls_when_sound - RECENT_CALLS) + RECENT_CALLS;

		if (calls == fatal - RECENT_CALLS)
			earlier_lines = find_lines_in_use(file);
		if (calls == fatal)
			strike(edit_count - edits_made);
	}
	calls++;
}

bool succeeds(int rc)
{
	require(rc >= 0 || (rc >= -ERRNO_MAX && shmbus_last_error() != untold));
	require(rc != -EUCLEAN || edits_made);
	error_set_literal(untold);
	count_call();
	return rc >= 0;
}

static void touch_problem(void *, const char *problem)
{
	touch_text(problem);
}

static void touch_bus(void *, const struct shmbus_bus_info *bus)
{
	touch_text(bus->problem ? bus->problem : bus->name);
}

static void look(struct shmbus *bus)
{
	succeeds(shmbus_check(bus, touch_problem, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
		if (features[i]->look)
			features[i]->look(bus);
}

static void visit(uint32_t flags)
{
	struct shmbus_options options = { .size = sizeof(options), .flags = flags };
	struct shmbus *bus;

	if (!succeeds(shmbus_open(NULL, &options, &bus)))
		return;
	/* Uses come first, since a client that only looks already clears the dead away. */
	for (size_t i = 0; i < G_N_ELEMENTS(features) && flags != SHMBUS_INSPECT; i++)
		features[i]->use(bus);
	look(bus);
	shmbus_close(bus);
}

/* Descriptors are given out lowest first, so a leaked one moves the last of these. */
static int probe_descriptors(void)
{
	int fds[8];

	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		fds[i] = dup(file);
	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		close(fds[i]);
	return fds[G_N_ELEMENTS(fds) - 1];
}

static void run_plan(void)
{
	int probe;

	file = seed_plant(plan.is_cold % 8 == 1);
	probe = probe_descriptors();
	calls = 0;
	edits_made = 0;
	strike(edit_count * (plan.early_halves % 3) / 2);
	visit(SHMBUS_INSPECT);
	visit(SHMBUS_EXISTING);
	succeeds(shmbus_list(touch_bus, NULL));
	succeeds(shmbus_destroy(NULL));
	require(probe_descriptors() == probe);
	g_clear_pointer(&earlier_lines, g_array_unref);
	seed_uproot(file);
}

int LLVMFuzzerInitialize(int *, char ***)
{
	seed_make();
	run_plan();
	calls_when_sound = calls;
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size = MIN(size, sizeof(plan));
	plan = (struct plan){};
	memcpy(&plan, data, size);
	edit_count = (MAX(size, offsetof(struct plan, edits)) - offsetof(struct plan, edits)) /
		     sizeof(struct edit);
	run_plan();
	return 0;
}

static size_t add_edits(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	size_t wanted = MAX(size, offsetof(struct plan, edits)) +
			sizeof(struct edit) * (size_t)g_rand_int_range(random, 1, EDITS_MAX + 1);

	for (; size < MIN(wanted, room); size++)
		data[size] = (uint8_t)g_rand_int(random);
	return size;
}

/* A run takes milliseconds, too long to wait for single bytes to add up to whole new edits. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	static unsigned count;
	size_t room = MIN(max_size, sizeof(plan));

	/* Coverage varies with the timing of threads, so inputs that are to repeat must ignore it.
	 */
	if (getenv("SHMBUS_FUZZ_REPEATABLE"))
		return add_edits(data, 0, room, count++);
	if (seed % 4 == 0)
		return LLVMFuzzerMutate(data, size, room);
	return add_edits(data, seed % 4 == 1 ? MIN(size, room) : 0, room, seed);
}
