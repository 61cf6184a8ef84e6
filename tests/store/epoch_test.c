#include "store.h"
#include "test.h"

#include <stdatomic.h>

SUITE(epoch);

static uint64_t begin(struct shmbus_store *store, const char *epoch)
{
	uint64_t intention;

	must_succeed(shmbus_epoch_begin(store, epoch, PATIENCE, &intention));
	return intention;
}

static int add_one(void *count)
{
	return ++*(int *)count;
}

TEST(epoch, only_the_newest_intention_is_applied_and_discards_are_counted)
{
	struct shmbus *bus = open_bus();
	struct shmbus_store *store = open_store(bus, 0),
			    *other = open_store(open_bus(), SHMBUS_CHANGES);
	uint64_t old = begin(store, "k"), newest = begin(other, "k");
	int count = 0;

	must(newest > old && begin(store, "another") > newest);
	must_fail(shmbus_epoch_apply(store, "k", old, 0, add_one, &count), EALREADY,
		  "not the newest");
	must(shmbus_store_set(store, "k", "old", 3, CONDITION(.epoch = "k", .intention = old), 0,
			      NULL) == -EALREADY);
	must(has_text(store, "k", NULL) && store_info(bus).keys == 0);
	must(shmbus_epoch_apply(store, "k", newest, 0, add_one, &count) == 1);
	must_succeed(shmbus_store_set(store, "k", "new", 3,
				      CONDITION(.epoch = "k", .intention = newest), 0, NULL));
	must(shmbus_store_clear(store, 0) == 0 && shmbus_epoch_end(store, "k", old, 0) == 0);
	must(shmbus_epoch_apply(store, "k", newest, 0, add_one, &count) == 2);
	must_succeed(shmbus_epoch_end(store, "k", newest, 0));
	must(shmbus_epoch_apply(store, "k", newest, 0, add_one, &count) == -EALREADY);
	must(count == 2 && store_info(bus).discards == 3 && begin(store, "k") > newest);
	expect_change(other, "k", NULL, "new");
	expect_change(other, NULL, NULL, NULL);
	expect_no_change(other);
}

static int say_and_stay(void *)
{
	say(0);
	stay();
}

static void apply_for_ever(void *name)
{
	struct shmbus_store *store = open_store(open_bus(), 0);

	shmbus_epoch_apply(store, name, begin(store, name), 0, say_and_stay, NULL);
}

TEST(epoch, none_begins_while_one_is_applied_unless_its_process_dies)
{
	g_autofree char *name = g_strnfill(SHMBUS_NAME_MAX, 'e');
	struct child *child = spawn(apply_for_ever, name);
	struct shmbus_store *store = open_store(open_bus(), 0);
	uint64_t intention;

	hear(child);
	must_fail(shmbus_epoch_begin(store, name, MILLISECOND, &intention), ETIMEDOUT,
		  "held by client");
	shmbus_store_cancel(store);
	must(shmbus_epoch_begin(store, name, PATIENCE, &intention) == -ECANCELED);
	kill_child(child);
	begin(store, name);
}

static struct race {
	_Atomic uint64_t newest_begun;
	_Atomic uint64_t applied;
} *race;

static int record(void *intention)
{
	must(race->newest_begun <= *(uint64_t *)intention);
	race->applied = *(uint64_t *)intention;
	return 0;
}

static void intend_and_apply(void *)
{
	struct shmbus_store *store = open_store(open_bus(), 0);

	for (int i = 0; i < 5000; i++) {
		uint64_t intention = begin(store, "e"), seen = race->newest_begun;
		int rc;

		while (seen < intention &&
		       !atomic_compare_exchange_weak(&race->newest_begun, &seen, intention))
			;
		rc = shmbus_store_set(store, "k", &intention, sizeof(intention),
				      CONDITION(.epoch = "e", .intention = intention), PATIENCE,
				      NULL);
		must(rc == -EALREADY || (rc == 0 && seen <= intention));
		rc = shmbus_epoch_apply(store, "e", intention, PATIENCE, record, &intention);
		must(rc == 0 || rc == -EALREADY);
	}
}

TEST(epoch, the_last_intention_wins_every_race)
{
	struct child *children[3];
	struct shmbus_item item;

	race = shared_memory(sizeof(*race));
	for (size_t i = 0; i < G_N_ELEMENTS(children); i++)
		children[i] = spawn(intend_and_apply, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(children); i++)
		must(await_exit(children[i]) == 0);
	must_succeed(shmbus_store_get(open_store(open_bus(), 0), "k", &item));
	must(*(const uint64_t *)item.data == race->newest_begun &&
	     race->applied == race->newest_begun);
}

/* Some of these deadlines pass between one reading of the clock and the next. */
static int begin_with_brief_timeouts(void *store)
{
	uint64_t intention;

	for (int64_t timeout = 1; timeout < 5000; timeout++)
		must(shmbus_epoch_begin(store, "k", timeout, &intention) == -ETIMEDOUT);
	return 0;
}

TEST(epoch, a_wait_times_out_at_whatever_instant_its_deadline_falls)
{
	struct shmbus_store *store = open_store(open_bus(), 0), *other = open_store(open_bus(), 0);

	must_succeed(shmbus_epoch_apply(store, "k", begin(store, "k"), PATIENCE,
					begin_with_brief_timeouts, other));
}

TEST(epoch, its_newest_intention_can_be_read_without_waiting)
{
	struct shmbus *bus = open_bus();
	struct shmbus_store *store = open_store(bus, 0);
	struct child *applier;
	uint64_t begun, found;

	set_text(store, "k", "a key of the same name");
	must_fail(shmbus_epoch_get(store, "k", &found), ENOENT, "\"k\" has no intention");
	begun = begin(open_store(open_bus(), 0), "k");
	must(shmbus_epoch_get(store, "k", &found) == 0 && found == begun);
	applier = spawn(apply_for_ever, "k");
	hear(applier);
	stop_child(applier);
	must(shmbus_epoch_get(store, "k", &found) == 0 && found > begun);
	kill_child(applier);
	must_succeed(shmbus_epoch_end(store, "k", found, PATIENCE));
	must(shmbus_epoch_get(store, "k", &found) == -ENOENT && store_info(bus).discards == 0);
	must_fail(shmbus_epoch_get(store, "k", NULL), EINVAL, "NULL");
	must_fail(shmbus_epoch_get(store, NULL, &found), EINVAL, "NULL");
}
