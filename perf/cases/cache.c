/* A cache hit, which copies its value out, beside a bare lookup in liburcu's table, which does not.
 */
#include "cases.h"
#include "keys.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <urcu/urcu-bp.h>
/* After the flavour, which it builds on. */
#include <urcu/rculfhash.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SECONDS 0.3
#define VALUE_SIZE 64

struct node {
	struct cds_lfht_node link;
	struct key key;
	uint32_t value[VALUE_SIZE / sizeof(uint32_t)];
};

struct reader {
	alignas(128) struct keys keys;
	struct shmbus_cache *cache;
	struct cds_lfht *table;
	struct shmbus_buffer value;
	unsigned core;
	double ns;
};

static int load_value(void *number, const void *, size_t, struct shmbus_load *load)
{
	uint32_t value[VALUE_SIZE / sizeof(uint32_t)] = { *(const uint32_t *)number };

	return shmbus_load_set(load, value, sizeof(value));
}

static void get_next(void *context)
{
	struct reader *reader = context;
	const struct key *key = keys_next(&reader->keys);

	must(shmbus_cache_get(reader->cache, key->text, key->size, load_value, (void *)&key->number,
			      &reader->value));
	require(*(uint32_t *)reader->value.data == key->number, "a value is wrong");
}

static int has_key(struct cds_lfht_node *link, const void *wanted)
{
	const struct key *key = wanted, *own = &((struct node *)link)->key;

	return own->size == key->size && memcmp(own->text, key->text, key->size) == 0;
}

static void look_up_next(void *context)
{
	struct reader *reader = context;
	const struct key *key = keys_next(&reader->keys);
	struct cds_lfht_iter place;

	urcu_bp_read_lock();
	cds_lfht_lookup(reader->table, XXH3_64bits(key->text, key->size), has_key, key, &place);
	require(((struct node *)cds_lfht_iter_get_node(&place))->value[0] == key->number,
		"a value is wrong");
	urcu_bp_read_unlock();
}

static void *time_reader(void *context)
{
	struct reader *reader = context;

	pin(reader->core);
	reader->ns = time_steps(reader->cache ? get_next : look_up_next, reader, SECONDS);
	return NULL;
}

/* The time between steps, of all threads together. */
static double time_threads(const struct reader *model, unsigned count)
{
	struct reader first = *model, second = *model;
	pthread_t thread;

	second.core = 1;
	second.keys.next = second.keys.count / 2;
	require(count == 1 || pthread_create(&thread, NULL, time_reader, &second) == 0,
		"cannot start a thread");
	time_reader(&first);
	if (count > 1)
		pthread_join(thread, NULL);
	free(first.value.data);
	free(second.value.data);
	return count == 1 ? first.ns : 1 / (1 / first.ns + 1 / second.ns);
}

static double time_cache(unsigned key_count, unsigned threads)
{
	struct reader reader = { .keys = keys_make(key_count) };
	struct shmbus *bus = open_scratch_bus();
	double ns;

	must(shmbus_cache_open(bus, "perf", NULL, &reader.cache));
	for (unsigned i = 0; i < key_count; i++)
		get_next(&reader);
	free(reader.value.data);
	reader.value = (struct shmbus_buffer){};
	keys_shuffle(&reader.keys);
	ns = time_threads(&reader, threads);
	shmbus_cache_close(reader.cache);
	shmbus_close(bus);
	free(reader.keys.all);
	return ns;
}

static double time_table(unsigned key_count, unsigned threads)
{
	struct reader reader = { .keys = keys_make(key_count) };
	struct node *nodes = calloc(key_count, sizeof(*nodes));
	unsigned long buckets = 1;
	double ns;

	while (buckets < key_count)
		buckets *= 2;
	reader.table = cds_lfht_new_flavor(buckets, buckets, buckets, 0, &urcu_bp_flavor, NULL);
	require(nodes && reader.table, "out of memory");
	urcu_bp_read_lock();
	for (unsigned i = 0; i < key_count; i++) {
		nodes[i] = (struct node){ .key = reader.keys.all[i], .value = { i } };
		cds_lfht_add(reader.table, XXH3_64bits(nodes[i].key.text, nodes[i].key.size),
			     &nodes[i].link);
	}
	urcu_bp_read_unlock();
	keys_shuffle(&reader.keys);
	ns = time_threads(&reader, threads);
	urcu_bp_read_lock();
	for (unsigned i = 0; i < key_count; i++)
		cds_lfht_del(reader.table, &nodes[i].link);
	urcu_bp_read_unlock();
	cds_lfht_destroy(reader.table, NULL);
	free(nodes);
	free(reader.keys.all);
	return ns;
}

static void hits(const struct benchmark *benchmark, struct result *result)
{
	double own = time_cache(benchmark->count, benchmark->processes);

	compare_times(result, own, "cds_lfht", time_table(benchmark->count, benchmark->processes));
}

static void scaling(const struct benchmark *benchmark, struct result *result)
{
	double own = time_cache(benchmark->count, 2);

	compare_times(result, own, "1 thread", time_cache(benchmark->count, 1));
}

const struct benchmark cache_benchmarks[] = {
	{ "cache hit, 1,000 keys", hits, .count = 1000, .processes = 1, .within = 2 },
	{ "cache hit, 200,000 keys", hits, .count = 200000, .processes = 1, .within = 2 },
	{ "cache hit, 2 threads", hits, .count = 1000, .processes = 2, .within = 2 },
	{ "cache hit, 2 threads to 1", scaling, .count = 1000 },
	{},
};
