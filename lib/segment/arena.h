/*
 * Space in the file. An allocation belongs for good to one link: a word that is 0 at first, and
 * then its offset. Since memory never changes its type, a process that resumes after a long stop
 * finds the same kind of structure that it left. Reuse happens inside each kind; see pool.h.
 */
#ifndef SEGMENT_ARENA_H
#define SEGMENT_ARENA_H

#include "segment/segment.h"

/* The largest page size of a supported machine. */
#define ARENA_PAGE (64 * KIB)

enum arena_backing {
	ARENA_BACKED,
	/* The caller backs each part before it is touched. */
	ARENA_SPARSE,
	/* Also on pages of its own, so that it can be unbacked. */
	ARENA_SPARSE_PAGES,
};

/* Give `link` zeroed space unless it has some, and find it. Later allocations lie higher. */
int arena_provide(struct segment *segment, word *link, uint64_t size, enum arena_backing backing,
		  void **space);

/* The end of all that has been allocated. The file is at least this long. */
uint64_t arena_top(const struct segment *segment);

#endif
