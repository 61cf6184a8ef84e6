#include "client/name_index.h"

#include "os/error.h"
#include "segment/arena.h"

#define BUCKET_CELLS 16
#define FIRST_LEVEL_BUCKETS UINT64_C(32)

/* Each cell is 0, or the hash (high half) and the entry's number plus one. */
struct bucket {
	word cells[BUCKET_CELLS];
};

static uint64_t bucket_count(unsigned level)
{
	return FIRST_LEVEL_BUCKETS << (2 * level);
}

bool name_index_next(struct index_search *search, uint32_t *number)
{
	for (; search->level < INDEX_LEVELS; search->level++, search->cell = 0) {
		const word *link = &search->index->levels[search->level];
		uint64_t count = bucket_count(search->level);
		struct bucket *buckets;

		if (!load(link))
			break;
		buckets = segment_follow(search->segment, link, count * sizeof(*buckets));
		if (!buckets) {
			search->error = -EUCLEAN;
			break;
		}
		while (search->cell < BUCKET_CELLS) {
			/* file:B */
			uint64_t cell = load(&buckets[search->hash % count].cells[search->cell++]);

			if (cell && cell >> 32 == search->hash) {
				*number = (uint32_t)cell - 1;
				return true;
			}
		}
	}
	return false;
}

int name_index_file(struct segment *segment, struct name_index *index, uint32_t hash,
		    uint32_t number, word *place)
{
	for (unsigned level = 0; level < INDEX_LEVELS; level++) {
		uint64_t count = bucket_count(level);
		struct bucket *bucket;
		void *space;
		int rc = arena_provide(segment, &index->levels[level], count * sizeof(*bucket),
				       ARENA_BACKED, &space);

		if (rc < 0)
			return rc;
		bucket = (struct bucket *)space + hash % count;
		for (word *cell = bucket->cells; cell < bucket->cells + BUCKET_CELLS; cell++) {
			if (load(cell))
				continue;
			store(place, segment_offset(segment, cell));
			if (cas(cell, 0, (uint64_t)hash << 32 | (number + 1))) /* file:A */
				return 0;
		}
	}
	return fail(-ENFILE, "the bus has reached its limit of names with one hash");
}

int name_index_unfile(struct segment *segment, uint32_t number, const word *place)
{
	word *cell;

	if (!load(place))
		return 0;
	cell = segment_at(segment, load(place), sizeof(*cell), sizeof(*cell));
	if (!cell)
		return -EUCLEAN;
	if ((uint32_t)load(cell) == number + 1)
		store(cell, 0);
	return 0;
}
