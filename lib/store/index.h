/*
 * The store's hash index. A key has two buckets on each level, and keeps one cell for as long as it
 * has a value. Each level is four times the one before, and is added when a key finds all its
 * buckets full. Nothing ever moves, so a search needs no more than each cell's own version.
 */
#ifndef STORE_INDEX_H
#define STORE_INDEX_H

#include "store/records.h"

#define BUCKET_CELLS 4
#define FIRST_LEVEL_CELLS UINT64_C(512)

/* One client's view. Levels are added to it as they are found. */
struct index {
	struct client *self;
	struct pair *levels[STORE_LEVELS];
	unsigned level_count;
};

struct store_key {
	const char *text;
	size_t size;
	uint64_t hash;
	/* The part of a reference that follows from the key. */
	uint64_t signature;
};

struct found {
	struct pair *cell;
	uint64_t reference;
	struct record_view view;
};

static inline uint64_t level_cells(unsigned level)
{
	return FIRST_LEVEL_CELLS << (2 * level);
}

int index_refresh(struct index *index);

int store_key_make(const struct index *index, const char *text, bool is_epoch,
		   struct store_key *key);

/* -ENOENT if it has no value. -EAGAIN as for record_view(). */
int index_find(struct index *index, const struct store_key *key, uint64_t cleared_at,
	       struct found *found);

/* For a key that has none. */
int index_choose_cell(struct index *index, const struct store_key *key, uint64_t cleared_at,
		      struct pair **cell);

#endif
