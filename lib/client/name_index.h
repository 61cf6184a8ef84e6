/*
 * The hash index of a name table. A name has one bucket on each level, and its cell is in any of
 * them. Each level is four times the one before, and is added when some name finds all its buckets
 * full. Nothing ever moves. A cell is only a lead: the entry that it points to has the last word.
 */
#ifndef CLIENT_NAME_INDEX_H
#define CLIENT_NAME_INDEX_H

#include "segment/segment.h"

#define INDEX_LEVELS 9

struct name_index {
	word levels[INDEX_LEVELS];
};

struct index_search {
	struct segment *segment;
	const struct name_index *index;
	uint32_t hash;
	unsigned level;
	unsigned cell;
	int error;
};

/* The next entry number filed under search->hash. False at the end, or at damage. */
bool name_index_next(struct index_search *search, uint32_t *number);

/*
 * File an entry that the caller alone may change. The cell's offset goes into *place before the
 * cell is set, so that whoever has the entry next can always unfile it.
 */
int name_index_file(struct segment *segment, struct name_index *index, uint32_t hash,
		    uint32_t number, word *place);
int name_index_unfile(struct segment *segment, uint32_t number, const word *place);

#endif
