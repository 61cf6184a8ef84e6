/* The store under concurrent writers, and their deaths. */
#include "store.h"
#include "test.h"

SUITE(store_races);

#define WRITERS 4
#define KEYS 24

static void add_by_version(void *)
{
	struct shmbus_store *store = open_store(open_bus(), 0);

	for (int added = 0; added < 20000;) {
		struct shmbus_item item = { .data = &(int){} };
		int rc = shmbus_store_get(store, "sum", &item), sum = *(const int *)item.data + 1;

		must(rc == 0 || rc == -ENOENT);
		rc = shmbus_store_set(
			store, "sum", &sum, sizeof(sum),
			CONDITION(.flags = SHMBUS_IF_VERSION, .version = item.version), 0, NULL);
		must(rc == 0 || rc == -ESTALE);
		added += rc == 0;
	}
}

TEST(store_races, compare_and_set_loses_no_update)
{
	struct child *writers[WRITERS];
	struct shmbus_item item;

	for (int i = 0; i < WRITERS; i++)
		writers[i] = spawn(add_by_version, NULL);
	for (int i = 0; i < WRITERS; i++)
		must(await_exit(writers[i]) == 0);
	must(shmbus_store_get(open_store(open_bus(), 0), "sum", &item) == 0 &&
	     *(const int *)item.data == WRITERS * 20000);
}

static size_t size_of(uint64_t number)
{
	return 8 + number % (number % 64 ? 200 : 60000);
}

static uint64_t number_of(const void *data, size_t size)
{
	uint64_t number = 0;

	if (data) {
		memcpy(&number, data, sizeof(number));
		must(size == size_of(number) && has_pattern(data, size, number));
	}
	return number;
}

static void write_at_random(void *seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
	struct shmbus_store *store = open_store(open_bus(), 0);
	static uint64_t data[8000];

	for (say(0);;) {
		char key[] = { (char)('a' + g_rand_int_range(random, 0, KEYS)), 0 };
		uint64_t number = 1 + (uint64_t)g_rand_int(random);
		int dice = g_rand_int_range(random, 0, 1000);
		struct shmbus_item item;

		fill_pattern(data, size_of(number), number);
		if (dice < 500)
			must_succeed(shmbus_store_set(store, key, data, size_of(number), NULL,
						      PATIENCE, NULL));
		else if (dice < 650)
			must_succeed(shmbus_store_delete(store, key, NULL, PATIENCE));
		else if (dice < 652)
			must_succeed(shmbus_store_clear(store, PATIENCE));
		else if (shmbus_store_get(store, key, &item) != -ENOENT)
			must(number_of(item.data, item.size));
	}
}

static void note_item(void *mirror, const struct shmbus_item *item)
{
	((uint64_t *)mirror)[*item->key - 'a'] = number_of(item->data, item->size);
}

/* Each change must start from the value that the snapshot and the changes before it lead to. */
static bool follow(struct shmbus_store *store, uint64_t mirror[KEYS], int64_t timeout)
{
	struct shmbus_change change;
	int rc = shmbus_store_receive(store, &change, timeout);

	must(rc == 0 || rc == -EAGAIN);
	if (rc == 0 && change.key) {
		must(mirror[*change.key - 'a'] ==
		     number_of(change.old_value.data, change.old_value.size));
		mirror[*change.key - 'a'] = number_of(change.new_value.data, change.new_value.size);
	} else if (rc == 0) {
		memset(mirror, 0, KEYS * sizeof(*mirror));
	}
	return rc == 0;
}

TEST(store_races, a_late_joiner_misses_nothing_while_writers_are_killed)
{
	struct shmbus *bus = open_bus();
	struct shmbus_store *store = NULL;
	struct child *writers[2] = {};
	uint64_t mirror[KEYS], final[KEYS] = {};

	for (unsigned round = 0; round < 100; round++) {
		if (writers[round % 2])
			kill_child(writers[round % 2]);
		writers[round % 2] = spawn(write_at_random, GUINT_TO_POINTER(round));
		hear(writers[round % 2]);
		for (int i = 0; store && i < 4096; i++)
			follow(store, mirror, 0);
		shmbus_store_close(disown(store));
		store = open_store(bus, SHMBUS_CHANGES);
		memset(mirror, 0, sizeof(mirror));
		must_succeed(shmbus_store_snapshot(store, note_item, mirror));
		for (int i = 0; i < 500; i++)
			follow(store, mirror, PATIENCE);
		must_succeed(shmbus_check(bus, NULL, NULL));
	}
	kill_child(writers[0]);
	kill_child(writers[1]);
	while (follow(store, mirror, 0))
		;
	must(shmbus_store_list(store, note_item, final) == 0 &&
	     memcmp(final, mirror, sizeof(final)) == 0);
}
