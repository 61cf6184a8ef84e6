/* It writes nothing, so it must allow for a last change that is not applied, or half applied. */
#include "store/check.h"

#include "channel/check.h"
#include "store/index.h"

static int check_item(struct index *index, struct pair *cell, struct pair_value seen,
		      uint64_t cleared_at, union totals *totals)
{
	bool is_epoch = (union reference){ seen.value }.is_epoch;
	char text[SHMBUS_NAME_MAX + 1];
	struct record_view view;
	struct store_key key;
	struct found found;
	int rc = record_view(&index->self->segment, seen, &view);

	if (rc < 0)
		return rc;
	copy_unstable(text, view.record->bytes, view.key_size);
	text[view.key_size] = '\0';
	totals->keys += !is_epoch;
	totals->bytes += is_epoch ? 0 : view.key_size + view.size;
	rc = store_key_make(index, text, is_epoch, &key);
	if (rc == 0)
		rc = index_find(index, &key, cleared_at, &found);
	if (rc == 0 && (found.cell != cell ||
			load(&view.record->cell) != segment_offset(&index->self->segment, cell)))
		return -ENOENT;
	return rc;
}

static int check_cell(struct index *index, struct pair *cell, union totals *totals)
{
	const struct store_root *root = store_root(index->self);
	uint64_t cleared_at = load(&root->cleared_at), version = load(&root->totals.version);
	struct pair_value seen = pair_load(cell);
	int rc = cell_is_live(seen, cleared_at) ? check_item(index, cell, seen, cleared_at, totals)
						: 0;

	if (rc == -EUCLEAN)
		return rc;
	if (seen.version > load(&root->totals.version) + 1)
		return fail_damaged("a stored value is newer than the store");
	if (rc < 0 && load(&root->totals.version) == version &&
	    load(&cell->version) == seen.version && load(&root->cleared_at) == cleared_at)
		return fail_damaged("a stored value is not where its key leads");
	return 0;
}

static int check_contents(const struct ring *log)
{
	struct store_root *root = store_root(log->self);
	struct pair_value before = pair_load(&root->totals);
	struct index index = { .self = log->self };
	union totals totals = {};
	uint64_t tail;
	int rc = index_refresh(&index);

	for (unsigned level = 0; level < index.level_count; level++)
		for (uint64_t i = 0; rc == 0 && i < level_cells(level); i++)
			rc = check_cell(&index, &index.levels[level][i], &totals);
	if (rc == 0)
		rc = ring_tail(log, 0, &tail);
	if (rc != 0)
		return rc;
	if (before.version > tail || tail > load(&root->totals.version) + 1)
		return fail_damaged("the store and its log have parted");
	return tail == before.version && totals.bits != before.value
		       ? fail_damaged("the store's totals are wrong")
		       : 0;
}

void store_check(struct client *self, struct checker *checker)
{
	struct ring log;
	int rc = load(&store_root(self)->format) == STORE_FORMAT
			 ? ring_find(self, RING_OF_STORE, &log)
			 : -ENOENT;

	if (rc == 0)
		rc = channel_check_ring(self, &(struct name_place){ .number = RING_OF_STORE },
					"the store's log");
	checker_note(checker, rc == 0 ? check_contents(&log) : rc);
}
