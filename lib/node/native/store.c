/* The store. */
#include "handles.h"

static void close_store(void *store)
{
	shmbus_store_close(store);
}

static const struct handle_kind kind = { .close = close_store };

static napi_value open_store(struct invocation *call)
{
	void *context = get_context(call, 0);
	struct shmbus_store_options options = { .size = sizeof(options),
						.flags = context ? SHMBUS_CHANGES : 0 };
	struct shmbus_store *store = NULL;
	int rc = shmbus_store_open(call->client->bus, &options, &store);

	if (rc == 0 && context)
		rc = shmbus_store_watch(store, context);
	return handle_adopt(call, rc, &kind, store);
}

static napi_value get_item(struct invocation *call)
{
	struct shmbus_item item;
	struct name key;
	int rc = shmbus_store_get(handle_find(call, &kind), get_name(call, 1, &key), &item);

	if (rc < 0)
		return unless_failed(call, rc == -ENOENT || rc == -ENAMETOOLONG ? 0 : rc, NULL);
	return make_payload(call->env, item.data, item.size, SHMBUS_PLAIN);
}

static bool is_undefined(struct invocation *call, unsigned index)
{
	napi_valuetype type = napi_undefined;

	napi_typeof(call->env, call->arguments[index], &type);
	return type == napi_undefined;
}

static napi_value write_item(struct invocation *call)
{
	struct shmbus_store *store = handle_find(call, &kind);
	int64_t timeout = get_integer(call, 3);
	struct shmbus_payload value;
	struct name room;
	const char *key = get_name(call, 1, &room);
	int rc;

	if (!key) {
		rc = shmbus_store_clear(store, timeout);
	} else if (is_undefined(call, 2)) {
		rc = shmbus_store_delete(store, key, NULL, timeout);
		rc = rc == -ENAMETOOLONG ? 0 : rc;
	} else if ((rc = get_payload(call, 2, &value)) == 0) {
		rc = shmbus_store_set(store, key, value.data, value.size, NULL, timeout, NULL);
	}
	return unless_failed(call, rc, NULL);
}

static void list_key(void *context, const struct shmbus_item *item)
{
	struct list *list = context;

	list_add(list, make_name(list->env, item->key));
}

static napi_value list_keys(struct invocation *call)
{
	struct list list = list_start(call->env);

	return unless_failed(call, shmbus_store_list(handle_find(call, &kind), list_key, &list),
			     list.array);
}

static void copy_info(void *copy, const struct shmbus_store_info *info)
{
	*(struct shmbus_store_info *)copy = *info;
}

static napi_value count_items(struct invocation *call)
{
	struct shmbus_store_info info = {};
	int rc = shmbus_store_query(call->client->bus, copy_info, &info);

	return unless_failed(call, rc,
			     MAKE_TUPLE(call->env, make_number(call->env, (double)info.keys),
					make_bigint(call->env, info.version)));
}

const struct binding store_bindings[] = {
	{ "openStore", open_store }, { "getItem", get_item },       { "writeItem", write_item },
	{ "listKeys", list_keys },   { "countItems", count_items }, {},
};
