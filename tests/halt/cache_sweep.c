/* A cache's writer or reader is halted. Nobody waits for it, and nothing stale is served after it.
 */
#include "store.h"
#include "sweep.h"

SWEEP_SUITE(halted_cache);

static enum { OPEN, CHANGE, LOAD, LOAD_IN_STEPS, CLOSE } operation;
static struct shmbus_cache *cache;
static _Atomic uint64_t *source;

static void set_up(void)
{
	source = source ? source : shared_memory(sizeof(*source));
	cache = open_cache(open_bus(), CACHE_OPTIONS());
	get_number(cache, "k", source);
}

static bool victim_reads(void)
{
	return operation == LOAD || operation == LOAD_IN_STEPS;
}

static void load_in_steps(struct shmbus_cache *own)
{
	struct shmbus_load *load;
	uint64_t value;

	must_succeed(shmbus_load_begin(own, "k", 1, &load));
	value = *source;
	must(shmbus_load_tag(load, "k", 1) == 0 &&
	     shmbus_load_set(load, &value, sizeof(value)) == 0);
	shmbus_load_end(load);
}

static void victim(void *)
{
	struct shmbus_cache_options options =
		CACHE_OPTIONS(.flags = victim_reads() ? 0 : SHMBUS_INVALIDATE_ONLY);
	struct shmbus *bus = open_bus();
	struct shmbus_cache *own = operation == OPEN ? NULL : open_cache(bus, options);

	if (operation == CLOSE) {
		must_succeed(shmbus_cache_begin(own, SHMBUS_KEY, "k", 1));
		++*source;
	}
	/* Or the cache's own thread would decide which path is taken. */
	await_other_threads_asleep();
	trace_begin();
	if (operation == OPEN) {
		open_cache(bus, options);
	} else if (operation == CHANGE) {
		must_succeed(shmbus_cache_begin(own, SHMBUS_KEY, "k", 1));
		++*source;
		must_succeed(shmbus_cache_end(own, SHMBUS_KEY, "k", 1));
	} else if (operation == LOAD) {
		get_number(own, "k", source);
	} else if (operation == LOAD_IN_STEPS) {
		load_in_steps(own);
	} else {
		shmbus_cache_close(disown(own));
	}
	trace_end();
	await_cue();
	say(!victim_reads() || get_number(own, "k", source) == *source);
}

static void judge(enum fate)
{
	struct child *child;
	uint64_t value = *source;

	must(get_number(cache, "k", source) >= value);
	if (victim_reads()) {
		++*source;
		must_succeed(shmbus_cache_invalidate(cache, SHMBUS_TAG, "k", 1));
	}
	child = sweep_resume();
	if (child) {
		tell(child);
		must(hear(child));
	}
	must(get_number(cache, "k", source) == *source);
	EVENTUALLY(get_number(cache, "k", source) == *source && cache_counts(cache).values == 1);
}

#define SWEEP_CACHE(name, what)                                                                    \
	Test(halted_cache, name)                                                                   \
	{                                                                                          \
		operation = what;                                                                  \
		sweep(&(struct scenario){ 0, set_up, victim, NULL, judge });                       \
	}

SWEEP_CACHE(open_cache, OPEN)
SWEEP_CACHE(bracket, CHANGE)
SWEEP_CACHE(load, LOAD)
SWEEP_CACHE(load_in_steps, LOAD_IN_STEPS)
SWEEP_CACHE(close_in_bracket, CLOSE)
