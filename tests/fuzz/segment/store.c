#include "feature.h"

static const struct shmbus_store_options watching = { .size = sizeof(watching),
						      .flags = SHMBUS_CHANGES };
static const char *const keys[] = { "a", "b", "c" };
static char value[20000];

static void populate(struct shmbus *bus, enum role role)
{
	struct shmbus_store *store;
	uint64_t intention;

	require(shmbus_store_open(bus, &watching, &store) == 0 &&
		shmbus_epoch_begin(store, "e", 0, &intention) == 0);
	require(shmbus_store_set(store, keys[role], value, role ? 20 : sizeof(value), NULL, 0,
				 NULL) == 0);
	require(shmbus_store_set(store, "b", &role, sizeof(role), NULL, 0, NULL) == 0);
}

static void touch_store(void *, const struct shmbus_store_info *info)
{
	touch(info, sizeof(*info));
}

static void look(struct shmbus *bus)
{
	succeeds(shmbus_store_query(bus, touch_store, NULL));
}

static void touch_item(void *, const struct shmbus_item *item)
{
	touch_text(item->key);
	touch(item->data, item->size + 1);
}

static int do_nothing(void *)
{
	return 0;
}

static void use(struct shmbus *bus)
{
	struct shmbus_condition condition = { .size = sizeof(condition), .epoch = "e" };
	struct shmbus_store *store = NULL, *watcher = NULL;
	struct shmbus_change change;
	struct shmbus_item item;

	succeeds(shmbus_store_open(bus, NULL, &store));
	succeeds(shmbus_store_open(bus, &watching, &watcher));
	succeeds(shmbus_store_snapshot(watcher, touch_item, NULL));
	succeeds(shmbus_epoch_begin(store, "e", BRIEFLY, &condition.intention));
	succeeds(shmbus_epoch_get(store, "e", &(uint64_t){}));
	succeeds(shmbus_epoch_apply(store, "e", condition.intention, 0, do_nothing, NULL));
	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++) {
		if (succeeds(shmbus_store_get(store, keys[i], &item)))
			touch_item(NULL, &item);
		succeeds(shmbus_store_set(store, keys[i], value, i ? 30 : sizeof(value) - 1,
					  &condition, BRIEFLY, NULL));
		if (succeeds(shmbus_store_receive(watcher, &change, BRIEFLY)))
			touch(change.old_value.data, change.old_value.size);
	}
	succeeds(shmbus_store_watch(watcher, NULL));
	succeeds(shmbus_store_delete(store, "a", NULL, 0));
	succeeds(shmbus_store_clear(store, 0));
	succeeds(shmbus_epoch_end(store, "e", condition.intention, 0));
	take_events(bus);
	shmbus_store_close(watcher);
	shmbus_store_close(store);
}

const struct feature store_feature = { populate, look, use };
