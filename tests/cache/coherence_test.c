/* No process serves a value that has been invalidated. */
#include "shell.h"
#include "store.h"
#include "test.h"

#include <stdatomic.h>

SUITE(coherence);

static struct shmbus_cache *open_writer(void)
{
	return open_cache(open_bus(), CACHE_OPTIONS(.flags = SHMBUS_INVALIDATE_ONLY));
}

/* A digit for each of three keys, the first two of which share a tag. */
static uint64_t get_all(struct shmbus_cache *cache, _Atomic uint64_t *source)
{
	return get_number(cache, "a1", source) * 100 + get_number(cache, "a2", source) * 10 +
	       get_number(cache, "b1", source);
}

TEST(coherence, a_key_a_tag_or_everything_is_dropped_here_and_elsewhere)
{
	struct shmbus_cache *here = open_cache(open_bus(), CACHE_OPTIONS()),
			    *elsewhere = open_cache(open_bus(), CACHE_OPTIONS());
	_Atomic uint64_t source = 1;

	must(get_all(here, &source) == 111 && get_all(elsewhere, &source) == 111);
	source++;
	must(shmbus_cache_invalidate(here, SHMBUS_KEY, "a2", 2) == 0 &&
	     shmbus_cache_invalidate(here, SHMBUS_KEY, "b", 1) == 0);
	must(get_all(here, &source) == 121 && get_all(elsewhere, &source) == 121);
	source++;
	must_succeed(shmbus_cache_invalidate(here, SHMBUS_TAG, "a", 1));
	must(get_all(here, &source) == 331 && get_all(elsewhere, &source) == 331);
	source++;
	must_succeed(shmbus_cache_invalidate(here, SHMBUS_EVERYTHING, NULL, 0));
	must(get_all(here, &source) == 444 && get_all(elsewhere, &source) == 444);
	source++;
	expect_output("busctl invalidate c a1 b1 nothing", "");
	must(get_all(here, &source) == 545);
	source++;
	expect_output("printf 'b1\\r\\n' | busctl invalidate c --lines", "");
	must(get_all(here, &source) == 546);
	expect_run("busctl invalidate c --tag a -c 'exit 3'", 3, "", "");
	must(get_all(here, &source) == 666 && cache_counts(here).flushes == 1);
	cache_counts(elsewhere);
	expect_output("busctl metrics | grep '^shmbus_cache_flushes'; busctl top --once -d 0 | "
		      "grep -A1 '^CACHE' | tr -s ' ' | cut -d' ' -f1,5",
		      "shmbus_cache_flushes_total{name=\"c\"} 2\nCACHE FLUSHES\nc 2\n");
}

static void get_on_cue(void *source)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());

	for (;; await_cue())
		say((int64_t)get_number(cache, "k", source));
}

TEST(coherence, a_stopped_cache_slows_nobody_and_drops_everything_after_its_gap)
{
	_Atomic uint64_t *source = shared_memory(sizeof(*source));
	struct child *reader = spawn(get_on_cue, (void *)source);
	struct shmbus_cache *writer = open_writer();

	must(hear(reader) == 0);
	stop_child(reader);
	++*source;
	must_succeed(shmbus_cache_invalidate(writer, SHMBUS_KEY, "k", 1));
	for (int i = 0; i < 3 * RING_POSTS; i++)
		must_succeed(shmbus_cache_invalidate(writer, SHMBUS_KEY, &i, sizeof(i)));
	tell(reader);
	resume_child(reader);
	must(hear(reader) == 1);
}

static enum shmbus_scope bracketed;

static void change_on_cue(void *source)
{
	must_succeed(shmbus_cache_begin(open_writer(), bracketed, "k", 1));
	say(0);
	await_cue();
	++*(_Atomic uint64_t *)source;
	raise(SIGKILL);
}

TEST(coherence, a_writer_that_dies_inside_its_bracket_leaves_nothing_stale)
{
	_Atomic uint64_t *source = shared_memory(sizeof(*source));

	for (bracketed = SHMBUS_KEY; bracketed <= SHMBUS_EVERYTHING; bracketed++) {
		struct shmbus_cache *early = open_cache(open_bus(), CACHE_OPTIONS()), *late;
		uint64_t old = get_number(early, "k", source);
		struct child *writer = spawn(change_on_cue, (void *)source);

		hear(writer);
		late = open_cache(open_bus(), CACHE_OPTIONS());
		must(get_number(early, "k", source) == old && get_number(late, "k", source) == old);
		must(cache_counts(early).values == 0 && cache_counts(late).discards == 1);
		tell(writer);
		must(await_exit(writer) == 128 + SIGKILL);
		must(get_number(early, "k", source) == old + 1 &&
		     get_number(late, "k", source) == old + 1);
		EVENTUALLY(get_number(early, "k", source) && cache_counts(early).values == 1);
	}
}

TEST(coherence, brackets_nest_and_a_close_ends_them)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS()),
			    *writer = open_writer();
	_Atomic uint64_t source = 1;

	must(shmbus_cache_begin(writer, SHMBUS_KEY, "k", 1) == 0 &&
	     shmbus_cache_begin(writer, SHMBUS_KEY, "k", 1) == 0);
	must(shmbus_cache_end(cache, SHMBUS_KEY, "k", 1) == -EPERM &&
	     shmbus_cache_end(writer, SHMBUS_KEY, "k", 1) == 0);
	must(get_number(cache, "k", &source) && get_number(cache, "other", &source) &&
	     cache_counts(cache).values == 1);
	shmbus_cache_close(disown(writer));
	must(get_number(cache, "k", &source) == 1);
	source++;
	must(get_number(cache, "k", &source) == 1);
}

TEST(coherence, each_of_many_brackets_bars_its_own_key_alone_until_its_end)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());
	_Atomic uint64_t source = 1;
	char key[16];
	int nested = 0;

	for (int i = 0; i < 10000; i += 2)
		must_succeed(
			shmbus_cache_begin(cache, SHMBUS_KEY, key, (size_t)sprintf(key, "%d", i)));
	while (shmbus_cache_begin(cache, SHMBUS_KEY, "deep", 4) == 0)
		nested++;
	must(nested >= 16384 && strstr(shmbus_last_error(), "limit of 16384"));
	require_sound_bus();
	for (int i = 0; i < 10000; i++) {
		size_t size = (size_t)sprintf(key, "%d", i);
		uint64_t first = get_number(cache, key, &source);

		source++;
		must((get_number(cache, key, &source) == first) == i % 2);
		must(shmbus_cache_end(cache, SHMBUS_KEY, key, size) == (i % 2 ? -EPERM : 0));
		first = get_number(cache, key, &source);
		source++;
		must(get_number(cache, key, &source) == first);
	}
}

static void take_part(void *)
{
	struct shmbus_cache *cache = open_writer();

	say(0);
	await_cue();
	shmbus_cache_close(cache);
}

TEST(coherence, a_death_is_noticed_though_all_who_watched_for_it_are_stopped)
{
	_Atomic uint64_t *source = shared_memory(sizeof(*source));
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());
	struct child *neighbours[20], *member;

	for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++)
		hear(neighbours[i] = spawn(get_on_cue, (void *)source));
	hear(member = spawn(take_part, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++)
		stop_child(neighbours[i]);
	must(get_number(cache, "k", source) == 0);
	++*source;
	kill_child(member);
	EVENTUALLY(get_number(cache, "k", source) == 1);
}

TEST(coherence, an_unclean_death_drops_everything_and_a_close_nothing)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());
	struct child *members[12];
	_Atomic uint64_t source = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
		hear(members[i] = spawn(take_part, NULL));
	must(get_number(cache, "k", &source) == 1);
	source++;
	tell(members[0]);
	must(await_exit(members[0]) == 0 && get_number(cache, "k", &source) == 1);
	kill_child(members[1]);
	EVENTUALLY(get_number(cache, "k", &source) == 2);
	source++;
	/* Too far from the cache's seat to be watched. */
	kill_child(members[11]);
	EVENTUALLY(get_number(cache, "k", &source) == 3);
}

#define KEYS 64
#define OPERATIONS 1000000
#define KILLS 60

static struct race {
	_Atomic uint64_t source[KEYS];
	/* A value that the source had when an invalidation returned, or its writer was dead. */
	_Atomic uint64_t floor[KEYS];
	_Atomic uint64_t operations;
	/* The key that each place's writer is changing, and the value that it has reached. */
	struct {
		atomic_int key;
		_Atomic uint64_t value;
	} changing[3];
} *race;

static void raise_floor(int key, uint64_t value)
{
	uint64_t seen = race->floor[key];

	while (seen < value && !atomic_compare_exchange_weak(&race->floor[key], &seen, value))
		;
}

static void name_key(char text[3], int key)
{
	snprintf(text, 3, "%c%c", 'a' + key / 8 % 8, '0' + key % 8);
}

static void *read_for_ever(void *cache)
{
	char text[3];

	for (unsigned i = 0;; i++) {
		int key = (int)(i * 7 % KEYS);
		uint64_t floor = race->floor[key];

		name_key(text, key);
		must(get_number(cache, text, &race->source[key]) >= floor);
		race->operations++;
	}
	return NULL;
}

static void write_once(struct shmbus_cache *cache, int place, GRand *random)
{
	int key = g_rand_int_range(random, 0, KEYS), dice = g_rand_int_range(random, 0, 100);
	enum shmbus_scope scope = dice == 0   ? SHMBUS_EVERYTHING
				  : dice < 10 ? SHMBUS_TAG
					      : SHMBUS_KEY;
	size_t size = scope == SHMBUS_KEY ? 2 : 1;
	uint64_t value;
	char text[3];

	name_key(text, key);
	race->changing[place].value = 0;
	race->changing[place].key = key;
	if (dice % 2) {
		value = ++race->source[key];
		must_succeed(shmbus_cache_invalidate(cache, scope, text, size));
	} else {
		must_succeed(shmbus_cache_begin(cache, scope, text, size));
		race->changing[place].value = value = ++race->source[key];
		sched_yield();
		must_succeed(shmbus_cache_end(cache, scope, text, size));
	}
	raise_floor(key, value);
	race->operations++;
}

static void read_and_write(void *number)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(number));
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS(.max_bytes = 12 * KIB));

	g_thread_new(NULL, read_for_ever, cache);
	for (say(0);;)
		write_once(cache, GPOINTER_TO_INT(number) % 3, random);
}

/* The test's own process reads too, so that a sanitizer finds what the cache leaks. */
TEST(coherence, a_million_racing_reads_writes_and_kills_serve_nothing_stale)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());
	struct child *children[3];

	race = shared_memory(sizeof(*race));
	for (int i = 0; i < 3; i++)
		hear(children[i] = spawn(read_and_write, GINT_TO_POINTER(i)));
	for (int kills = 0; kills < KILLS; kills++) {
		uint64_t until = race->operations + OPERATIONS / KILLS + 1;
		int place = kills % 3;
		char text[3];

		for (int key = 0; race->operations < until; key = (key + 1) % KEYS) {
			uint64_t floor = race->floor[key];

			name_key(text, key);
			must(get_number(cache, text, &race->source[key]) >= floor);
		}
		kill_child(children[place]);
		raise_floor(race->changing[place].key, race->changing[place].value);
		hear(children[place] = spawn(read_and_write, GINT_TO_POINTER(kills + 3)));
	}
	for (int i = 0; i < 3; i++)
		kill_child(children[i]);
	must(cache_counts(cache).hits > 0 && cache_counts(cache).flushes > 0);
}
