/*
 * The shared side of the store: a log, an index and records.
 *
 * The log is a ring like a channel's, and a write is one post to it, made at the very position that
 * follows the state which the write was planned on. That CAS is the commit, so a value and its
 * event are one step. The post says what one cell of the index and the totals become, and anyone
 * applies that before going on. So at most the last post is unapplied, and the ring keeps its
 * payload. Applying only raises versions, so a helper that resumes late does nothing.
 *
 *   version == the posts applied,  version <= tail <= version + 1
 *
 * A record holds a key and its value. It is free when no live cell refers to it and no writer has
 * it. A reader copies it, and then checks that it still has its cell's version.
 *
 *   apply:A (raising a cell, then the totals) pairs with apply:B (loading the totals, then cells)
 *   record:A (clearing its version, then writing it) pairs with record:B (copying, then loading
 * that)
 */
#ifndef STORE_LAYOUT_H
#define STORE_LAYOUT_H

#include "channel/ring.h"

#include <shmbus/store.h>

/* Of everything in this file. Later releases must read it, or migrate it. */
#define STORE_FORMAT 1

#define STORE_LEVELS 8
#define RECORD_CLASSES 14

/* A cell is a struct pair: the version of its last change, and one of these or 0. */
union reference {
	uint64_t bits;
	struct {
		/* In cache lines. */
		uint64_t record : 30;
		uint64_t size_class : 4;
		/* Epochs are items too, apart from the users' and uncounted. */
		uint64_t is_epoch : 1;
		uint64_t hash : 29;
	};
};

union totals {
	uint64_t bits;
	struct {
		uint32_t keys;
		uint32_t bytes;
	};
};

struct record {
	/* A count of its changes, and the writer that has it or 0. */
	struct pair state;
	/* The rest is that writer's. */
	word version;
	word cell;
	word32 key_size;
	word32 size;
	/* The key and the value, with no NUL. */
	char bytes[];
};
static_assert(offsetof(struct record, bytes) == 40, "the format has changed");

struct store_root {
	/* First, where ring_find() looks. */
	struct channel_entry log;
	/* The version, and a union totals. */
	struct pair totals;
	/* The version of the last clear. Older cells are vacant, except for epochs. */
	word cleared_at;
	/* 0 until it is first opened. */
	word format;
	word levels[STORE_LEVELS];
	alignas(CACHE_LINE) word discards;
	alignas(CACHE_LINE) struct pool records[RECORD_CLASSES];
};
ASSERT_SIZE(struct store_root, 3200);

enum change_kind { CHANGE_SET, CHANGE_DELETE, CHANGE_CLEAR };

/* A post. The key, the new value and the old one follow, each with a NUL and padded to 8 bytes. */
struct change_header {
	/* The cell's offset, and what it and the totals become. */
	uint64_t cell;
	uint64_t reference;
	uint64_t totals;
	uint8_t kind;
	uint8_t is_epoch;
	uint8_t has_old;
	uint8_t spare;
	uint32_t key_size;
	uint32_t new_size;
	uint32_t old_size;
};
ASSERT_SIZE(struct change_header, 40);

static inline size_t change_part_size(size_t size)
{
	return (size + 8) & ~(size_t)7;
}

static inline struct store_root *store_root(struct client *self)
{
	return segment_area(&self->segment, AREA_STORE);
}

static inline bool cell_is_live(struct pair_value cell, uint64_t cleared_at)
{
	return cell.value &&
	       (cell.version > cleared_at || (union reference){ cell.value }.is_epoch);
}

#endif
