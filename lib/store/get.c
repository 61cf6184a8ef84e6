/* Reading one value. */
#include "store/store.h"

#include <stdlib.h>
#include <string.h>

int store_explain_mismatch(struct shmbus_store *store, const struct store_state *state)
{
	struct store_state now = {};
	int rc = log_catch_up(&store->channel.ring, &now);

	if (rc == 0 && now.version == state->version)
		return fail_damaged("a stored value is not the one that its index names");
	return rc < 0 ? rc : -EAGAIN;
}

int store_find(struct shmbus_store *store, const struct store_key *key, struct store_state *state,
	       struct found *found)
{
	int rc;

	do {
		rc = log_catch_up(&store->channel.ring, state);
		if (unlikely(rc != 0))
			return rc;
		rc = index_find(&store->index, key, state->cleared_at, found);
	} while (unlikely(rc == -EAGAIN) && (rc = store_explain_mismatch(store, state)) == -EAGAIN);
	return rc;
}

static int make_room(struct shmbus_store *store, size_t size)
{
	size_t capacity = MAX(size + 1, 2 * store->capacity);
	char *grown = realloc(store->value, capacity);

	if (!grown)
		return fail_no_memory();
	store->value = grown;
	store->capacity = capacity;
	return 0;
}

static int get(struct shmbus_store *store, const char *text, struct shmbus_item *item)
{
	char own_key[SHMBUS_NAME_MAX + 1];
	struct store_state state;
	struct store_key key;
	struct found found;
	int rc = item ? store_key_make(&store->index, text, false, &key)
		      : fail_null("the place for the item");

	if (unlikely(rc != 0))
		return rc;
	/* The key may be the value of the last get, which is about to be overwritten. */
	if (unlikely((uintptr_t)text - (uintptr_t)store->value < store->capacity))
		key.text = memcpy(own_key, text, key.size);
	do {
		rc = store_find(store, &key, &state, &found);
		if (unlikely(rc == 0 && found.view.size + key.size + 1 >= store->capacity))
			rc = make_room(store, found.view.size + key.size + 1);
		if (unlikely(rc != 0))
			return rc == -ENOENT ? fail_literal(rc, "the store has no such key") : rc;
		copy_unstable(store->value, found.view.record->bytes + key.size, found.view.size);
	} while (unlikely(!record_is_intact(&found.view)));
	store->value[found.view.size] = '\0';
	*item = (struct shmbus_item){ text, store->value, found.view.size, found.view.version };
	if (unlikely(key.text == own_key)) {
		own_key[key.size] = '\0';
		item->key = memcpy(store->value + found.view.size + 1, own_key, key.size + 1);
	}
	return 0;
}

int shmbus_store_get(struct shmbus_store *store, const char *key, struct shmbus_item *item)
{
	return HANDLE_CALL(store, 0, get(store, key, item));
}
