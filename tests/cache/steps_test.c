/* Loads that their user begins and ends. */
#include "store.h"
#include "test.h"

#include <stdatomic.h>

SUITE(steps);

#define MISSING 0

static struct shmbus_load *begin(struct shmbus_cache *cache)
{
	/* Freed at once, since the load must have its own copy. */
	g_autofree char *key = g_strdup("k");
	struct shmbus_load *load;

	must_succeed(shmbus_load_begin(cache, key, 1, &load));
	*key = '?';
	return load;
}

static void end_with(struct shmbus_load *load, uint64_t number)
{
	must_succeed(shmbus_load_tag(load, "tag", 3));
	must_succeed(shmbus_load_set(load, &number, sizeof(number)));
	shmbus_load_end(load);
}

static uint64_t cached(struct shmbus_cache *cache)
{
	struct shmbus_buffer value = {};
	int rc = shmbus_cache_get(cache, "k", 1, NULL, NULL, &value);
	uint64_t number = rc == 0 ? *(uint64_t *)value.data : MISSING;

	must(rc == 0 || rc == -ENOENT);
	free(value.data);
	return number;
}

static void *end_with_seven(void *load)
{
	end_with(load, 7);
	return NULL;
}

TEST(steps, the_value_is_kept_from_the_end_on_whichever_thread_that_is)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());
	struct shmbus_load *load = begin(cache);

	must(cached(cache) == MISSING);
	g_thread_join(g_thread_new(NULL, end_with_seven, load));
	must(cached(cache) == 7);
	must_succeed(shmbus_cache_invalidate(cache, SHMBUS_TAG, "tag", 3));
	must(cached(cache) == MISSING);
}

static void invalidate_elsewhere(void *scope)
{
	struct shmbus_cache *cache =
		open_cache(open_bus(), CACHE_OPTIONS(.flags = SHMBUS_INVALIDATE_ONLY));
	const char *subject = GPOINTER_TO_INT(scope) == SHMBUS_KEY ? "k" : "tag";

	must_succeed(
		shmbus_cache_invalidate(cache, GPOINTER_TO_INT(scope), subject, strlen(subject)));
	shmbus_cache_close(cache);
}

TEST(steps, one_that_another_process_overtakes_is_discarded)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());

	for (int scope = SHMBUS_KEY; scope <= SHMBUS_EVERYTHING; scope++) {
		struct shmbus_load *load = begin(cache);

		must(await_exit(spawn(invalidate_elsewhere, GINT_TO_POINTER(scope))) == 0);
		end_with(load, 1);
		must(cached(cache) == MISSING);
	}
	must(cache_counts(cache).discards == 3);
	/* One from before the beginning is no reason to discard. */
	must(await_exit(spawn(invalidate_elsewhere, GINT_TO_POINTER(SHMBUS_KEY))) == 0);
	end_with(begin(cache), 2);
	must(cached(cache) == 2);
}

TEST(steps, an_old_load_that_ends_last_does_not_replace_a_newer_value)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());
	struct shmbus_load *old = begin(cache), *newer, *twin;

	must_succeed(shmbus_cache_invalidate(cache, SHMBUS_KEY, "k", 1));
	newer = begin(cache);
	twin = begin(cache);
	end_with(newer, 2);
	end_with(twin, 2);
	end_with(old, 1);
	must(cached(cache) == 2 && cache_counts(cache).values == 1);
}

TEST(steps, nothing_is_kept_during_a_change)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS()),
			    *writer = open_cache(open_bus(), CACHE_OPTIONS());
	struct shmbus_load *outlasting;

	must_succeed(shmbus_cache_begin(writer, SHMBUS_KEY, "k", 1));
	outlasting = begin(cache);
	end_with(begin(cache), 1);
	must(cached(cache) == MISSING);
	must_succeed(shmbus_cache_end(writer, SHMBUS_KEY, "k", 1));
	end_with(outlasting, 1);
	must(cached(cache) == MISSING);
}

TEST(steps, nothing_is_kept_without_a_value_or_after_a_failed_step_or_its_expiry)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());
	struct shmbus_buffer value = {};
	struct shmbus_load *load;

	shmbus_load_end(begin(cache));
	must(cached(cache) == MISSING);
	load = begin(cache);
	must(shmbus_load_tag(load, NULL, 1) == -EINVAL);
	end_with(load, 1);
	must(cached(cache) == MISSING);
	for (int64_t expiry = 0; expiry <= 1; expiry++) {
		load = begin(cache);
		must_succeed(shmbus_load_expire(load, expiry));
		end_with(load, 1);
		EVENTUALLY(cached(cache) == MISSING);
	}
	/* An empty value is a value. */
	load = begin(cache);
	must_succeed(shmbus_load_set(load, NULL, 0));
	shmbus_load_end(load);
	must(shmbus_cache_get(cache, "k", 1, NULL, NULL, &value) == 0 && value.size == 0);
	free(value.data);
}

struct getter {
	struct shmbus_cache *cache;
	_Atomic uint64_t source;
	atomic_int thread;
};

static void *get_or_load(void *argument)
{
	struct getter *getter = argument;

	getter->thread = gettid();
	return GSIZE_TO_POINTER(get_number(getter->cache, "k", &getter->source));
}

TEST(steps, another_threads_get_shares_it_or_else_loads_for_itself)
{
	struct getter getter = { open_cache(open_bus(), CACHE_OPTIONS()), .source = 9 };

	for (int is_given_up = 0; is_given_up <= 1; is_given_up++) {
		struct shmbus_load *load = begin(getter.cache);
		GThread *thread;

		getter.thread = 0;
		thread = g_thread_new(NULL, get_or_load, &getter);
		EVENTUALLY(getter.thread);
		await_futex_sleep(getter.thread);
		if (is_given_up)
			shmbus_load_end(load);
		else
			end_with(load, 7);
		must(GPOINTER_TO_SIZE(g_thread_join(thread)) == (is_given_up ? 9 : 7));
		must_succeed(shmbus_cache_invalidate(getter.cache, SHMBUS_KEY, "k", 1));
	}
}

static int load_nothing(void *, const void *key, size_t size, struct shmbus_load *load)
{
	return shmbus_load_set(load, key, size);
}

TEST(steps, mistakes_are_named)
{
	struct shmbus *bus = open_bus();
	struct shmbus_cache *cache = open_cache(bus, CACHE_OPTIONS()),
			    *writer =
				    open_cache(bus, CACHE_OPTIONS(.flags = SHMBUS_INVALIDATE_ONLY));
	struct shmbus_load *load = begin(cache), *refused = load;

	must(shmbus_cache_get(cache, "k", 1, load_nothing, NULL, &(struct shmbus_buffer){}) ==
	     -EDEADLK);
	must_fail(shmbus_load_begin(writer, "k", 1, &refused), EBADF, "INVALIDATE_ONLY");
	must(!refused);
	must_fail(shmbus_load_begin(NULL, "k", 1, &refused), EINVAL, "NULL");
	must_fail(shmbus_load_begin(cache, NULL, 1, &refused), EINVAL, "NULL");
	must_fail(shmbus_load_begin(cache, "k", 1, NULL), EINVAL, "NULL");
	shmbus_load_end(refused);
	shmbus_load_end(load);
}

static void end_inherited(void *load)
{
	end_with(load, 1);
}

TEST(steps, it_can_be_ended_in_a_forked_child_and_after_the_bus_is_closed)
{
	struct shmbus *bus = disown(open_bus());
	struct shmbus_cache *cache = open_cache(bus, CACHE_OPTIONS());
	struct shmbus_load *load = begin(cache);

	must(await_exit(spawn(end_inherited, load)) == 0);
	must(cached(cache) == MISSING);
	shmbus_close(bus);
	end_with(load, 1);
	must(shmbus_load_begin(cache, "k", 1, &load) == -ESHUTDOWN);
}
