/* Exports: a JSON line for each item, which every later release must go on reading. */
#include "input.h"
#include "output.h"
#include "store.h"

#include <errno.h>

#define EXPORT_FORMAT 1
/* A byte can take six in JSON. */
#define LINE_MAX_SIZE (8 * SHMBUS_STORE_VALUE_MAX)

static void print_item(void *, const struct shmbus_item *item)
{
	json_t *row = json_pack("{si}", "format", EXPORT_FORMAT);

	text_set(row, "key", item->key, strlen(item->key));
	text_set(row, "value", item->data, item->size);
	output_json(row);
}

int store_export(struct store_command *command)
{
	return conclude(shmbus_store_list(command->store, print_item, NULL));
}

/* NULL if it is an item, which is then in `items`; or else what is wrong with it. */
static const char *read_item(const json_t *row, GHashTable *items)
{
	g_autoptr(GBytes) key = text_get(row, "key"), value = text_get(row, "value");
	const json_t *format = json_object_get(row, "format");
	gsize size = 0;
	const char *text = key ? g_bytes_get_data(key, &size) : NULL;

	if (format && json_integer_value(format) != EXPORT_FORMAT)
		return "its format is not 1, so a later release must read it";
	if (!key || !value)
		return "it needs the strings \"key\" and \"value\"";
	if (size > SHMBUS_NAME_MAX || (size && memchr(text, 0, size)))
		return "its key has a NUL, or is longer than the limit of 512 bytes";
	if (g_bytes_get_size(value) > SHMBUS_STORE_VALUE_MAX)
		return "its value is larger than the limit of 1 MiB";
	g_hash_table_insert(items, g_strndup(size ? text : "", size), g_steal_pointer(&value));
	return NULL;
}

static bool is_blank(struct shmbus_payload line)
{
	while (line.size && g_ascii_isspace(((const char *)line.data)[line.size - 1]))
		line.size--;
	return !line.size;
}

static int read_items(GHashTable *items)
{
	struct input input = { .limit = LINE_MAX_SIZE, .limit_text = "8 MiB" };
	struct shmbus_payload line;

	while (!input.status && input_line(&input, &line)) {
		json_error_t error;
		json_t *row = json_loadb(line.data, line.size,
					 JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
		const char *problem = row ? read_item(row, items) : error.text;

		if (problem && !is_blank(line))
			input.status = complain(EX_DATAERR, "line %zu is no item of an export: %s",
						input.line, problem);
		json_decref(row);
	}
	input_free(&input);
	return input.status;
}

/* By how much the item would change the totals. */
static int growth_of(struct shmbus_store *store, const char *key, GBytes *value, int64_t *keys,
		     int64_t *bytes)
{
	struct shmbus_item item = {};
	int rc = shmbus_store_get(store, key, &item);

	*keys = rc == -ENOENT;
	*bytes =
		(int64_t)(g_bytes_get_size(value) + (*keys ? strlen(key) : 0)) - (int64_t)item.size;
	return rc == -ENOENT ? 0 : rc;
}

static void keep_info(void *info, const struct shmbus_store_info *store)
{
	*(struct shmbus_store_info *)info = *store;
}

/* Put the keys in an order that fits at every step, if the end result does. */
static int plan_import(struct store_command *command, GHashTable *items, GQueue *order)
{
	struct shmbus_store_info info;
	GHashTableIter each;
	void *key, *value;
	int rc = shmbus_store_query(command->bus, keep_info, &info);

	g_hash_table_iter_init(&each, items);
	while (rc == 0 && g_hash_table_iter_next(&each, &key, &value)) {
		int64_t keys, bytes;

		rc = growth_of(command->store, key, value, &keys, &bytes);
		info.keys += (uint64_t)keys;
		info.bytes += (uint64_t)bytes;
		(bytes < 0 ? g_queue_push_head : g_queue_push_tail)(order, key);
	}
	if (rc == 0 && (info.keys > SHMBUS_STORE_KEYS_MAX || info.bytes > SHMBUS_STORE_QUOTA))
		return complain(EX_CANTCREAT,
				"the items would pass the store's quota of 256 MiB or %d keys",
				SHMBUS_STORE_KEYS_MAX);
	return conclude(rc);
}

int store_import(struct store_command *command)
{
	g_autoptr(GHashTable) items = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							    (GDestroyNotify)g_bytes_unref);
	g_autoptr(GQueue) order = g_queue_new();
	const char *path = command->operands[0];
	int status;

	if (path && strcmp(path, "-") != 0 && !freopen(path, "r", stdin))
		return complain(EX_NOINPUT, "cannot open %s: %s", path, strerror(errno));
	status = read_items(items);
	if (status == EX_OK)
		status = plan_import(command, items, order);
	if (status != EX_OK)
		return complain(status, "nothing was imported");
	for (const GList *key = order->head; key && status == EX_OK; key = key->next) {
		gsize size;
		const void *value = g_bytes_get_data(g_hash_table_lookup(items, key->data), &size);

		status = conclude(shmbus_store_set(command->store, key->data, value, size, NULL,
						   command->timeout, NULL));
	}
	return status == EX_OK
		       ? status
		       : complain(status,
				  "only part was imported; it is safe to import it all again");
}
