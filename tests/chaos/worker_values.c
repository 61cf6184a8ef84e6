/* The store and the cache. */
#include "pattern.h"
#include "worker.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define KEYS (VALUES / 2)
#define SIZE_MAX_STORED 40000

/* What the cache's keys stand for. */
static _Atomic uint64_t *sources;

void values_make_sources(void)
{
	sources = mmap(NULL, KEYS * sizeof(*sources), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	REQUIRE(sources != MAP_FAILED);
}

static size_t size_of(uint64_t number)
{
	return 8 + number % (number % 128 ? 300 : SIZE_MAX_STORED - 8);
}

static uint64_t number_of(const void *data, size_t size)
{
	uint64_t number = data ? *(const uint64_t *)data : 0;

	REQUIRE(!data || (size == size_of(number) && has_pattern(data, size, number)));
	return number;
}

static void note_item(void *worker, const struct shmbus_item *item)
{
	((struct worker *)worker)->mirror[*item->key - 'a'] = number_of(item->data, item->size);
}

void values_open(struct worker *worker)
{
	struct shmbus_store_options watching = { .size = sizeof(watching),
						 .flags = SHMBUS_CHANGES };

	REQUIRE(shmbus_store_open(worker->bus, NULL, &worker->store) == 0);
	REQUIRE(roll(worker, 2) ||
		shmbus_cache_open(worker->bus, "cache", NULL, &worker->cache) == 0);
	if (roll(worker, 3))
		return;
	REQUIRE(shmbus_store_open(worker->bus, &watching, &worker->watcher) == 0);
	REQUIRE(shmbus_store_snapshot(worker->watcher, note_item, worker) == 0);
	REQUIRE(shmbus_store_watch(worker->watcher, NULL) == 0);
}

void values_close(struct worker *worker)
{
	shmbus_cache_close(worker->cache);
	shmbus_store_close(worker->watcher);
	shmbus_store_close(worker->store);
}

void values_note(struct worker *worker, const struct shmbus_change *change)
{
	uint64_t *mirrored = &worker->mirror[*change->key - 'a'];

	REQUIRE(*mirrored == number_of(change->old_value.data, change->old_value.size));
	*mirrored = number_of(change->new_value.data, change->new_value.size);
}

static void write_stored(struct worker *worker, unsigned index, const char *key)
{
	static uint64_t data[SIZE_MAX_STORED / 8];
	struct shmbus_condition condition = { .size = sizeof(condition),
					      .epoch = roll(worker, 8) ? NULL : key };
	uint64_t number = 1 + (uint64_t)g_rand_int(worker->random), version, newest;
	int rc = condition.epoch ? shmbus_epoch_begin(worker->store, key, 0, &condition.intention)
				 : 0;

	if (rc == 0 && condition.epoch)
		REQUIRE(shmbus_epoch_get(worker->store, key, &newest) == 0 &&
			newest >= condition.intention);
	fill_pattern(data, size_of(number), number);
	if (rc == 0)
		rc = shmbus_store_set(worker->store, key, data, size_of(number), &condition,
				      roll_timeout(worker), &version);
	REQUIRE(rc == 0 || rc == -EAGAIN || rc == -ETIMEDOUT ||
		(rc == -EALREADY && condition.epoch));
	if (rc == 0)
		history_add(WROTE, index, version, 0, 0);
}

static void read_stored(struct worker *worker, unsigned index, const char *key)
{
	uint64_t before = history_now();
	struct shmbus_item item = {};
	int rc = shmbus_store_get(worker->store, key, &item);

	REQUIRE(rc == -ENOENT || (rc == 0 && number_of(item.data, item.size)));
	history_add(READ, index, item.version, before, 0);
}

static int load_source(void *source, const void *key, size_t size, struct shmbus_load *load)
{
	uint64_t version = *(_Atomic uint64_t *)source;

	if (version % 4 == 0)
		sched_yield();
	shmbus_load_tag(load, key, size);
	return shmbus_load_set(load, &version, sizeof(version));
}

static void load_in_steps(struct worker *worker, unsigned index, const char *key)
{
	struct shmbus_load *load;

	REQUIRE(shmbus_load_begin(worker->cache, key, 1, &load) == 0);
	REQUIRE(load_source((void *)&sources[index], key, 1, load) == 0);
	shmbus_load_end(load);
}

static void read_cached(struct worker *worker, unsigned index, const char *key)
{
	static struct shmbus_buffer value;
	uint64_t before = history_now();

	REQUIRE(shmbus_cache_get(worker->cache, key, 1, load_source, (void *)&sources[index],
				 &value) == 0);
	history_add(READ, KEYS + index, *(const uint64_t *)value.data, before, 0);
}

/* Inside a bracket the new version counts at once, since a kill may come before its end. */
static void change_source(struct worker *worker, unsigned index, const char *key)
{
	enum shmbus_scope scope = roll(worker, 2) ? SHMBUS_KEY : SHMBUS_TAG;
	bool brackets = roll(worker, 2);
	uint64_t version;

	REQUIRE(!brackets || shmbus_cache_begin(worker->cache, scope, key, 1) == 0);
	version = ++sources[index];
	REQUIRE(brackets || shmbus_cache_invalidate(worker->cache, scope, key, 1) == 0);
	history_add(WROTE, KEYS + index, version, 0, 0);
	if (brackets && !roll(worker, 8))
		sched_yield();
	REQUIRE(!brackets || shmbus_cache_end(worker->cache, scope, key, 1) == 0);
}

void values_step(struct worker *worker)
{
	unsigned index = roll(worker, KEYS), dice = roll(worker, worker->cache ? 12 : 4);
	const char key[] = { (char)('a' + index), 0 };

	if (dice < 2)
		write_stored(worker, index, key);
	else if (dice < 4)
		read_stored(worker, index, key);
	else if (dice < 5)
		change_source(worker, index, key);
	else if (dice < 6)
		load_in_steps(worker, index, key);
	else
		read_cached(worker, index, key);
}
