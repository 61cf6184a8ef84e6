#include "store/index.h"

#include "os/arguments.h"
#include "segment/arena.h"
#include "segment/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define CHOICES 2
#define SIGNATURE_MASK (~UINT64_C(0) << 34)

int index_refresh(struct index *index)
{
	const word *links = store_root(index->self)->levels;

	for (unsigned level; (level = index->level_count) < STORE_LEVELS && load(&links[level]);
	     index->level_count++) {
		index->levels[level] = segment_follow(&index->self->segment, &links[level],
						      level_cells(level) * sizeof(struct pair));
		if (!index->levels[level])
			return -EUCLEAN;
	}
	return 0;
}

int store_key_make(const struct index *index, const char *text, bool is_epoch,
		   struct store_key *key)
{
	size_t size = text ? strnlen(text, SHMBUS_NAME_MAX + 1) : SIZE_MAX;
	uint64_t hash;

	if (unlikely(size > SHMBUS_NAME_MAX))
		return text ? fail(-ENAMETOOLONG, "the key is longer than the limit of %d bytes",
				   SHMBUS_NAME_MAX)
			    : fail_null("the key");
	hash = XXH3_64bits_withSeed(text, size, index->self->segment.hash_seed);
	/* Mixed again, since the keys of one bucket agree in many of their hashes' bits. */
	*key = (struct store_key){
		text, size, hash,
		(union reference){ .is_epoch = is_epoch, .hash = hash_scatter(hash, 29) }.bits
	};
	return 0;
}

static struct pair *bucket_of(const struct index *index, unsigned level, uint64_t hash,
			      unsigned choice)
{
	return index->levels[level] +
	       ((hash >> (32 * choice)) * BUCKET_CELLS & (level_cells(level) - 1));
}

static int examine(const struct index *index, struct pair *cell, const struct store_key *key,
		   uint64_t cleared_at, struct found *found)
{
	struct pair_value seen = pair_load(cell);
	bool is_same;
	int rc;

	if (!cell_is_live(seen, cleared_at) || (seen.value & SIGNATURE_MASK) != key->signature)
		return -ENOENT;
	rc = record_view(&index->self->segment, seen, &found->view);
	if (rc < 0)
		return rc;
	is_same = found->view.key_size == key->size &&
		  equals_unstable(found->view.record->bytes, key->text, key->size);
	if (!record_is_intact(&found->view))
		return -EAGAIN;
	found->cell = cell;
	found->reference = seen.value;
	return is_same ? 0 : -ENOENT;
}

int index_find(struct index *index, const struct store_key *key, uint64_t cleared_at,
	       struct found *found)
{
	int rc = index_refresh(index);

	/* From the last level, where most keys are. */
	for (unsigned level = index->level_count; rc == 0 && level-- > 0;) {
		struct pair *buckets[CHOICES] = { bucket_of(index, level, key->hash, 0),
						  bucket_of(index, level, key->hash, 1) };

		prefetch_for_read(buckets[1]);
		for (unsigned i = 0; i < CHOICES * BUCKET_CELLS; i++) {
			struct pair *cell = &buckets[i / BUCKET_CELLS][i % BUCKET_CELLS];
			int match = (load(&cell->value) & SIGNATURE_MASK) == key->signature
					    ? examine(index, cell, key, cleared_at, found)
					    : -ENOENT;

			if (match != -ENOENT)
				return match;
		}
	}
	return rc < 0 ? rc : -ENOENT;
}

/* In the emptier of its buckets. */
static struct pair *vacant_cell(const struct index *index, unsigned level, uint64_t hash,
				uint64_t cleared_at)
{
	struct pair *best = NULL;
	unsigned most = 0;

	for (unsigned choice = 0; choice < CHOICES; choice++) {
		struct pair *bucket = bucket_of(index, level, hash, choice), *vacant = NULL;
		unsigned count = 0;

		for (struct pair *cell = bucket; cell < bucket + BUCKET_CELLS; cell++) {
			if (!cell_is_live(pair_load(cell), cleared_at)) {
				vacant = cell;
				count++;
			}
		}
		if (count > most) {
			best = vacant;
			most = count;
		}
	}
	return best;
}

int index_choose_cell(struct index *index, const struct store_key *key, uint64_t cleared_at,
		      struct pair **cell)
{
	for (;;) {
		unsigned count = index->level_count;
		void *added;
		int rc;

		for (unsigned level = count; level-- > 0;)
			if ((*cell = vacant_cell(index, level, key->hash, cleared_at)))
				return 0;
		if (count == STORE_LEVELS)
			return fail(-ENFILE,
				    "the store has reached its limit of keys with like hashes");
		rc = arena_provide(&index->self->segment, &store_root(index->self)->levels[count],
				   level_cells(count) * sizeof(struct pair), ARENA_BACKED, &added);
		if (rc == 0)
			rc = index_refresh(index);
		if (rc < 0)
			return rc;
	}
}
