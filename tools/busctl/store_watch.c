#include "output.h"
#include "store.h"
#include "stream.h"

#include <errno.h>
#include <inttypes.h>

static void set_or_null(json_t *row, const char *field, struct shmbus_payload bytes)
{
	if (bytes.data)
		text_set(row, field, bytes.data, bytes.size);
	else
		json_object_set_new(row, field, json_null());
}

json_t *store_change_row(const struct shmbus_change *change)
{
	json_t *row;

	if (change->lost)
		return json_pack("{sI}", "lost", (json_int_t)change->lost);
	row = json_object();
	set_or_null(row, "key",
		    (struct shmbus_payload){ change->key, change->key ? strlen(change->key) : 0 });
	set_or_null(row, "old", change->old_value);
	set_or_null(row, "new", change->new_value);
	json_object_set_new(row, "version", text_id(change->version));
	if (change->writer)
		json_object_set_new(row, "writer", text_id(change->writer));
	return row;
}

const char *store_change_type(const struct shmbus_change *change)
{
	if (change->lost)
		return "gap";
	return !change->key ? "clear" : change->new_value.data ? "set" : "del";
}

static void print(const struct store_command *command, const char *type,
		  const struct shmbus_change *change)
{
	g_autofree char *key = NULL, *value = NULL;

	if (command->json) {
		json_t *row = json_pack("{ss}", "type", type);

		json_object_update_new(row, store_change_row(change));
		output_json(row);
		return;
	}
	key = change->key ? text_escape(change->key, strlen(change->key)) : NULL;
	value = change->new_value.data ? text_escape(change->new_value.data, change->new_value.size)
				       : NULL;
	printf("%s%s%s%s%s\n", type, key ? "\t" : "", key ? key : "", value ? "\t" : "",
	       value ? value : "");
}

static void print_item(void *command, const struct shmbus_item *item)
{
	print(command, "snapshot",
	      &(struct shmbus_change){ .key = item->key,
				       .new_value = { item->data, item->size },
				       .version = item->version });
}

static void print_event(const struct store_command *command, const struct shmbus_change *change)
{
	if (change->lost && !command->json)
		complain(EX_OK, "fell behind and missed up to %" PRIu64 " changes", change->lost);
	else
		print(command, store_change_type(change), change);
}

int store_watch(struct store_command *command)
{
	struct shmbus_event event;
	int rc = command->snapshot ? shmbus_store_snapshot(command->store, print_item, command) : 0;

	if (rc == 0)
		rc = shmbus_store_watch(command->store, NULL);
	if (rc < 0)
		return conclude(rc);
	stream_begin(command->bus);
	for (uint64_t printed = 0;
	     printed < command->count && (rc = stream_next(&event, command->timeout)) == 0;
	     printed += event.type == SHMBUS_EVENT_STORE_CHANGED)
		if (event.change)
			print_event(command, event.change);
	return stream_end(rc);
}
