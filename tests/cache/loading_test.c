/* One process's cache: loads, limits and counters. */
#include "store.h"
#include "test.h"

#include <stdatomic.h>

SUITE(loading);

#define THREADS 6

/* A load that waits for the test, and then gives what the source was when it began. */
static struct gate {
	struct shmbus_cache *cache;
	atomic_int source;
	atomic_int loads;
	atomic_int result;
	atomic_bool is_open;
	atomic_int threads[THREADS];
	atomic_int started;
} gate;

static int load_at_gate(void *, const void *, size_t, struct shmbus_load *load)
{
	int value = gate.source;

	if (gate.loads++ == 0)
		EVENTUALLY(gate.is_open);
	shmbus_load_tag(load, "tag", 3);
	return gate.result ? shmbus_fail(gate.result, "the source is down")
			   : shmbus_load_set(load, &value, sizeof(value));
}

static void *get_at_gate(void *)
{
	struct shmbus_buffer value = {};
	int rc;

	gate.threads[gate.started % THREADS] = gettid();
	gate.started++;
	rc = shmbus_cache_get(gate.cache, "k", 1, load_at_gate, NULL, &value);
	must(rc == 0 || strstr(shmbus_last_error(), "the source is down"));
	rc = rc ? rc : *(int *)value.data;
	free(value.data);
	return GINT_TO_POINTER(rc);
}

/* The first loads, and the others wait for it. */
static GThread *start_get(void)
{
	int number = gate.started;
	GThread *thread = g_thread_new(NULL, get_at_gate, NULL);

	EVENTUALLY(gate.started > number && gate.loads);
	if (number)
		await_futex_sleep(gate.threads[number]);
	return thread;
}

static void close_gate(int result)
{
	gate.loads = gate.started = 0;
	gate.is_open = false;
	gate.result = result;
	gate.source++;
}

TEST(loading, concurrent_misses_load_once_and_a_failure_is_not_cached)
{
	GThread *threads[THREADS];

	gate.cache = open_cache(open_bus(), CACHE_OPTIONS());
	for (int result = -EIO; result <= 0; result += EIO) {
		close_gate(result);
		for (int i = 0; i < THREADS; i++)
			threads[i] = start_get();
		gate.is_open = true;
		for (int i = 0; i < THREADS; i++)
			must(GPOINTER_TO_INT(g_thread_join(threads[i])) ==
			     (result ? result : gate.source));
		must(result || gate.loads == 1);
	}
	must(cache_counts(gate.cache).hits == THREADS - 1 && cache_counts(gate.cache).values == 1);
}

TEST(loading, one_that_is_overtaken_is_neither_kept_nor_shared)
{
	static const char *const subjects[] = { [SHMBUS_KEY] = "k",
						[SHMBUS_TAG] = "tag",
						[SHMBUS_EVERYTHING] = "" };
	struct shmbus_cache *writer =
		open_cache(open_bus(), CACHE_OPTIONS(.flags = SHMBUS_INVALIDATE_ONLY));

	gate.cache = open_cache(open_bus(), CACHE_OPTIONS());
	for (enum shmbus_scope scope = SHMBUS_KEY; scope <= SHMBUS_EVERYTHING; scope++) {
		GThread *first, *early, *late;

		must_succeed(shmbus_cache_invalidate(writer, SHMBUS_KEY, "k", 1));
		close_gate(0);
		first = start_get();
		early = start_get();
		gate.source++;
		must_succeed(shmbus_cache_invalidate(writer, scope, subjects[scope],
						     strlen(subjects[scope])));
		late = g_thread_new(NULL, get_at_gate, NULL);
		EVENTUALLY(gate.started == 3);
		gate.is_open = true;
		must(GPOINTER_TO_INT(g_thread_join(first)) == gate.source - 1);
		must(GPOINTER_TO_INT(g_thread_join(early)) == gate.source);
		must(GPOINTER_TO_INT(g_thread_join(late)) == gate.source);
		must(GPOINTER_TO_INT(get_at_gate(NULL)) == gate.source);
		must(cache_counts(gate.cache).discards == scope + 1);
	}
}

static int load_sized(void *size, const void *key, size_t key_size, struct shmbus_load *load)
{
	static char data[2 * MIB];

	shmbus_load_tag(load, key, key_size);
	return shmbus_load_set(load, data, *(size_t *)size);
}

TEST(loading, the_memory_limit_evicts_what_is_not_in_use)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS(.max_bytes = MIB));
	struct shmbus_buffer value = {};
	size_t size = 1000;

	must_succeed(shmbus_cache_get(cache, "hot", 3, load_sized, &size, &value));
	for (int i = 0; i < 20000; i++) {
		must_succeed(shmbus_cache_get(cache, &i, sizeof(i), load_sized, &size, &value));
		must_succeed(shmbus_cache_get(cache, "hot", 3, NULL, NULL, &value));
		must(cache_counts(cache).bytes <= MIB);
	}
	must(cache_counts(cache).values > 500 &&
	     cache_counts(cache).values + cache_counts(cache).evictions == 20001);
	size = 2 * MIB;
	must(shmbus_cache_get(cache, "huge", 4, load_sized, &size, &value) == 0 &&
	     value.size == size);
	must(shmbus_cache_get(cache, "huge", 4, NULL, NULL, &value) == -ENOENT &&
	     cache_counts(cache).values > 500);
	free(value.data);
}

static int load_for(void *expiry, const void *key, size_t size, struct shmbus_load *load)
{
	shmbus_load_set(load, key, size);
	return shmbus_load_expire(load, *(int64_t *)expiry);
}

TEST(loading, a_value_expires_when_its_cache_or_its_load_says)
{
	struct shmbus_cache *cache =
		open_cache(open_bus(), CACHE_OPTIONS(.expiry_ns = 20 * MILLISECOND));
	struct shmbus_buffer value = {};
	_Atomic uint64_t source = 1;
	int64_t began = now();

	must_succeed(
		shmbus_cache_get(cache, "long", 4, load_for, &(int64_t){ SHMBUS_FOREVER }, &value));
	must_succeed(shmbus_cache_get(cache, "none", 4, load_for, &(int64_t){}, &value));
	must(shmbus_cache_get(cache, "none", 4, NULL, NULL, &value) == -ENOENT);
	must(get_number(cache, "k", &source) == 1);
	source++;
	EVENTUALLY(get_number(cache, "k", &source) == 2);
	must(now() - began >= 20 * MILLISECOND);
	must(shmbus_cache_get(cache, "long", 4, NULL, NULL, &value) == 0 &&
	     strcmp(value.data, "long") == 0);
	free(value.data);
}

static int load_the_rest(void *cache, const void *key, size_t size, struct shmbus_load *load)
{
	struct shmbus_buffer inner = {};
	bool skips = *(const char *)key != '!';
	int rc = size > 1 || !skips ? shmbus_cache_get(cache, (const char *)key + skips,
						       size - skips, load_the_rest, cache, &inner)
				    : 0;

	free(inner.data);
	return rc < 0 ? rc : shmbus_load_set(load, key, size);
}

TEST(loading, a_load_may_get_other_keys_and_mistakes_are_named)
{
	struct shmbus *bus = open_bus();
	struct shmbus_cache *cache = open_cache(bus, CACHE_OPTIONS());
	struct shmbus_buffer value = {};

	must(shmbus_cache_get(cache, "abc", 3, load_the_rest, cache, &value) == 0 &&
	     cache_counts(cache).values == 3);
	must_fail(shmbus_cache_get(cache, "a!", 2, load_the_rest, cache, &value), EDEADLK,
		  "loading that key");
	must_fail(shmbus_cache_end(cache, SHMBUS_KEY, "abc", 3), EPERM, "not begun");
	must_fail(shmbus_cache_get(open_cache(bus, CACHE_OPTIONS(.flags = SHMBUS_INVALIDATE_ONLY)),
				   "abc", 3, NULL, NULL, &value),
		  EBADF, "INVALIDATE_ONLY");
	shmbus_close(disown(bus));
	must_fail(shmbus_cache_get(cache, "abc", 3, NULL, NULL, &value), ESHUTDOWN, "closed");
	free(value.data);
}

static struct shmbus_cache *inherited;

static void use_own_cache(void *source)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());

	must(shmbus_cache_get(inherited, "k", 1, NULL, NULL, &(struct shmbus_buffer){}) == -ECHILD);
	shmbus_cache_close(inherited);
	must(get_number(cache, "k", source) == 7);
	shmbus_cache_close(cache);
}

TEST(loading, a_forked_child_has_a_cache_of_its_own)
{
	_Atomic uint64_t source = 7;

	inherited = open_cache(open_bus(), CACHE_OPTIONS());
	get_number(inherited, "k", &source);
	must(await_exit(spawn(use_own_cache, (void *)&source)) == 0);
	must(get_number(inherited, "k", &source) == 7 && cache_counts(inherited).hits == 1);
}
