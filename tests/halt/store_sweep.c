/* A writer or a reader is halted. Nobody waits for it, and a value and its event are one step. */
#include "store.h"
#include "sweep.h"

SWEEP_SUITE(halted_store);

#define SIZE 72
#define VICTIMS_NUMBER 1000000
/* Enough for the victim's record and its block to be reused. */
#define OTHER_WRITES 1500

static enum { FIRST_SET, OVERWRITE, DELETE, CLEAR, GET, LIST, BEGIN_EPOCH } operation;
static struct shmbus_store *writer, *watcher;
/* The number that the watcher has been told "k" has, or 0. */
static uint64_t told;
static unsigned victims_changes;

static uint64_t number_of(const void *data, size_t size)
{
	must(!data || (size == SIZE && has_pattern(data, size, *(const uint64_t *)data)));
	return data ? *(const uint64_t *)data : 0;
}

static void set_number(struct shmbus_store *store, uint64_t number)
{
	uint64_t data[SIZE / 8];

	fill_pattern(data, SIZE, number);
	must_succeed(shmbus_store_set(store, "k", data, SIZE, NULL, 0, NULL));
}

static uint64_t get_stored(struct shmbus_store *store)
{
	struct shmbus_item item = {};
	int rc = shmbus_store_get(store, "k", &item);

	must(rc == 0 || rc == -ENOENT);
	return number_of(item.data, item.size);
}

static void set_up(void)
{
	writer = open_store(open_bus(), 0);
	told = operation != FIRST_SET;
	if (told)
		set_number(writer, told);
	watcher = open_store(open_bus(), SHMBUS_CHANGES);
	victims_changes = 0;
}

static void count_item(void *count, const struct shmbus_item *item)
{
	*(int *)count += *item->key == 'k' && number_of(item->data, item->size);
}

static void victim(void *)
{
	struct shmbus_store *store = open_store(open_bus(), 0);
	uint64_t intention;
	int count = 0;

	trace_begin();
	if (operation == DELETE)
		must_succeed(shmbus_store_delete(store, "k", NULL, 0));
	else if (operation == CLEAR)
		must_succeed(shmbus_store_clear(store, 0));
	else if (operation == GET)
		must(get_stored(store));
	else if (operation == LIST)
		must(shmbus_store_list(store, count_item, &count) == 0 && count == 1);
	else if (operation == BEGIN_EPOCH)
		must_succeed(shmbus_epoch_begin(store, "e", 0, &intention));
	else
		set_number(store, VICTIMS_NUMBER);
	trace_end();
	say(0);
}

static void require_value_to_follow_from_events(void)
{
	struct shmbus_change change;

	while (shmbus_store_receive(watcher, &change, 0) == 0) {
		if (change.key && *change.key != 'k')
			continue;
		must(!change.key ||
		     number_of(change.old_value.data, change.old_value.size) == told);
		told = number_of(change.new_value.data, change.new_value.size);
		victims_changes += !told || told == VICTIMS_NUMBER;
	}
	must(get_stored(watcher) == told);
}

static void judge(enum fate fate)
{
	unsigned expected = operation <= CLEAR;
	struct child *child;
	uint64_t intention;

	require_value_to_follow_from_events();
	for (uint64_t number = 2; number < OTHER_WRITES; number++) {
		set_number(writer, number);
		if (number % 64 == 0)
			require_value_to_follow_from_events();
	}
	child = sweep_resume();
	if (child)
		hear(child);
	require_value_to_follow_from_events();
	must(victims_changes == expected || (fate != STOPPED && !victims_changes));
	must_succeed(shmbus_epoch_begin(writer, "e", PATIENCE, &intention));
}

#define SWEEP_STORE(name, what)                                                                    \
	Test(halted_store, name)                                                                   \
	{                                                                                          \
		operation = what;                                                                  \
		sweep(&(struct scenario){ 0, set_up, victim, NULL, judge });                       \
	}

SWEEP_STORE(first_set, FIRST_SET)
SWEEP_STORE(overwrite, OVERWRITE)
SWEEP_STORE(delete_key, DELETE)
SWEEP_STORE(clear, CLEAR)
SWEEP_STORE(get, GET)
SWEEP_STORE(list, LIST)
SWEEP_STORE(begin_epoch, BEGIN_EPOCH)
