/*
 * Copying the whole store as of one instant, while it changes: start listening to the log, copy
 * each cell as it is found, and then replay the log over the copy.
 */
#include "os/tree.h"
#include "store/store.h"

#include <stdlib.h>
#include <string.h>

struct copied {
	/* Its offset. */
	uint64_t cell;
	struct cds_list_head link;
	struct shmbus_item item;
	/* The key and the value. */
	char bytes[];
};

struct copy {
	struct tree by_cell;
	struct cds_list_head all;
	size_t count;
	uint64_t version;
};

static void forget(struct copy *copy, struct copied *copied)
{
	if (!copied)
		return;
	cds_list_del(&copied->link);
	tree_delete(&copy->by_cell, copied);
	copy->count--;
}

static void forget_all(struct copy *copy)
{
	while (copy->count)
		forget(copy, cds_list_first_entry(&copy->all, struct copied, link));
}

static struct copied *add(struct copy *copy, uint64_t cell, uint64_t version,
			  struct shmbus_payload key, struct shmbus_payload value)
{
	struct copied *copied =
		tree_add(&copy->by_cell, cell, sizeof(*copied) + key.size + value.size + 2);

	if (!copied)
		return NULL;
	/* The value first, so that it is aligned. */
	copied->item = (struct shmbus_item){ copied->bytes + value.size + 1, copied->bytes,
					     value.size, version };
	copy_unstable(copied->bytes, value.data, value.size);
	copy_unstable(copied->bytes + value.size + 1, key.data, key.size);
	cds_list_add(&copied->link, &copy->all);
	copy->count++;
	return copied;
}

/* One that changes meanwhile is left to the log. */
static int copy_cell(struct copy *copy, struct segment *segment, struct pair *cell,
		     uint64_t cleared_at)
{
	struct pair_value seen = pair_load(cell);
	struct record_view view;
	struct copied *copied = NULL;
	int rc;

	if (!cell_is_live(seen, cleared_at) || (union reference){ seen.value }.is_epoch)
		return 0;
	rc = record_view(segment, seen, &view);
	if (rc < 0)
		return rc == -EAGAIN ? 0 : rc;
	copied = add(copy, segment_offset(segment, cell), seen.version,
		     (struct shmbus_payload){ view.record->bytes, view.key_size },
		     (struct shmbus_payload){ view.record->bytes + view.key_size, view.size });
	if (!copied)
		return fail_no_memory();
	if (!record_is_intact(&view))
		forget(copy, copied);
	return 0;
}

static int replay_one(struct copy *copy, struct shmbus_channel *log)
{
	struct shmbus_message message;
	struct change_header header;
	struct shmbus_change change;
	int rc = shmbus_receive(log, &message, 0);

	if (rc == 0)
		rc = log_read(&message, &header, &change);
	if (rc != 0)
		return rc == -EAGAIN ? fail_damaged("the store is ahead of its log") : rc;
	if (header.kind == CHANGE_CLEAR)
		forget_all(copy);
	else
		forget(copy, tree_find(&copy->by_cell, header.cell));
	if (header.kind == CHANGE_SET && !header.is_epoch &&
	    !add(copy, header.cell, change.version,
		 (struct shmbus_payload){ change.key, header.key_size }, change.new_value))
		return fail_no_memory();
	return 0;
}

static int try_copy(struct shmbus_store *store, struct shmbus_channel *log, struct copy *copy)
{
	struct index *index = &store->index;
	struct store_state state = {};
	int rc = log_catch_up(&log->ring, &state);

	if (rc == 0)
		rc = index_refresh(index);
	for (unsigned level = 0; level < index->level_count; level++)
		for (uint64_t i = 0; rc == 0 && i < level_cells(level); i++)
			rc = copy_cell(copy, &index->self->segment, &index->levels[level][i],
				       state.cleared_at);
	if (rc == 0)
		rc = log_catch_up(&log->ring, &state);
	while (rc == 0 && log->receiver.cursor < state.version)
		rc = replay_one(copy, log);
	if (rc == 0 && copy->count != state.totals.keys)
		return fail_damaged("the store's index does not have all of its keys");
	copy->version = rc == 0 ? state.version : 0;
	return rc;
}

/* It holds writers back only if they outran a first try that did not. */
static int make_copy(struct shmbus_store *store, struct copy *copy)
{
	int rc = -EOVERFLOW;

	for (int tries = 0; tries < 2 && rc == -EOVERFLOW; tries++) {
		struct shmbus_channel *log = NULL;

		forget_all(copy);
		rc = log_open(store->channel.handle.bus, tries ? 0 : SHMBUS_LOSSY, sizeof(*log),
			      &log);
		if (rc == 0)
			rc = try_copy(store, log, copy);
		shmbus_channel_close(log);
	}
	return rc == -EOVERFLOW ? fail_damaged("the store's log was overwritten") : rc;
}

static int by_key(const void *left, const void *right)
{
	return strcmp(((const struct shmbus_item *)left)->key,
		      ((const struct shmbus_item *)right)->key);
}

static int list(struct shmbus_store *store, bool skips, shmbus_item_fn *visit, void *context)
{
	struct copy copy = { .all = CDS_LIST_HEAD_INIT(copy.all) };
	int rc = visit ? HANDLE_CALL(store, 0, make_copy(store, &copy)) : fail_null("the visitor");
	struct shmbus_item *items = rc == 0 ? calloc(copy.count + 1, sizeof(*items)) : NULL;
	struct copied *copied;
	size_t count = 0;

	if (items) {
		cds_list_for_each_entry(copied, &copy.all, link)
			items[count++] = copied->item;
		qsort(items, count, sizeof(*items), by_key);
		if (skips)
			store->skipped_through = copy.version;
		for (size_t i = 0; i < count; i++)
			visit(context, &items[i]);
	} else if (rc == 0) {
		rc = fail_no_memory();
	}
	free(items);
	forget_all(&copy);
	return rc;
}

int shmbus_store_list(struct shmbus_store *store, shmbus_item_fn *visit, void *context)
{
	return list(store, false, visit, context);
}

int shmbus_store_snapshot(struct shmbus_store *store, shmbus_item_fn *visit, void *context)
{
	return list(store, true, visit, context);
}
