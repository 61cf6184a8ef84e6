#include "segment/pool.h"

#include "os/error.h"
#include "segment/arena.h"

#include <inttypes.h>
#include <sys/param.h>

/*
 * A pool grows by an eighth when a search finds nothing, or when searches keep passing more than
 * SEARCH_ALLOWANCE records each. So a claim takes constant time on average, and a pool stays within
 * about a fifth of its peak use.
 */
#define GROWTH_DIVISOR 8
#define SEARCH_ALLOWANCE 16

struct place {
	unsigned chunk;
	uint64_t chunk_records;
	uint64_t index;
};

static struct place place_of(const struct pool_shape *shape, uint64_t index)
{
	uint64_t first = UINT64_C(1) << shape->first_shift;
	unsigned chunk = 63 - (unsigned)__builtin_clzll((index >> shape->first_shift) + 1);

	return (struct place){ chunk, first << chunk, index - ((first << chunk) - first) };
}

void *pool_record(struct segment *segment, const struct pool *pool, const struct pool_shape *shape,
		  uint64_t index)
{
	struct place place;
	char *chunk;

	if (unlikely(index >= pool_count(pool, shape))) {
		(void)fail_damaged("it refers to number %" PRIu64 " of %u %s", index,
				   pool_count(pool, shape), shape->noun);
		return NULL;
	}
	place = place_of(shape, index);
	chunk = segment_follow(segment, &pool->chunks[place.chunk],
			       place.chunk_records * shape->record_size);
	return chunk ? chunk + place.index * shape->record_size : NULL;
}

int pool_visit(struct segment *segment, const struct pool *pool, const struct pool_shape *shape,
	       int (*visit)(void *context, void *record, uint32_t index), void *context)
{
	uint32_t count = pool_count(pool, shape);
	int rc = 0;

	for (uint32_t index = 0; index < count && rc == 0; index++) {
		void *record = pool_record(segment, pool, shape, index);

		rc = record ? visit(context, record, index) : -EUCLEAN;
	}
	return rc;
}

/* Every step may be repeated by anyone, so a halt at any point leaves nothing to repair. */
static int grow(struct segment *segment, struct pool *pool, const struct pool_shape *shape,
		uint32_t count)
{
	uint64_t wanted = MAX(count / GROWTH_DIVISOR, UINT64_C(1) << shape->first_shift);
	uint64_t target = MIN(count + wanted, shape->limit);

	if (count == shape->limit)
		return fail(-ENFILE, "the bus has reached its limit of %u %s", shape->limit,
			    shape->noun);
	for (uint64_t index = count; index < target;) {
		struct place place = place_of(shape, index);
		uint64_t added = MIN(target - index, place.chunk_records - place.index);
		word *link = &pool->chunks[place.chunk];
		void *chunk;
		int rc = arena_provide(segment, link, place.chunk_records * shape->record_size,
				       ARENA_SPARSE, &chunk);

		if (rc == 0)
			rc = segment_back(segment, load(link) + place.index * shape->record_size,
					  added * shape->record_size);
		if (rc < 0)
			return rc;
		index += added;
	}
	raise_to(&pool->count, target);
	store(&pool->hand, count);
	store(&pool->debt, 0);
	return 0;
}

static int search(struct segment *segment, struct pool *pool, const struct pool_shape *shape,
		  uint32_t count, pool_take_fn *take, void *context)
{
	uint64_t hand = load(&pool->hand), debt = load(&pool->debt);

	for (uint32_t passed = 0; passed < count; passed++) {
		uint32_t index = (uint32_t)((hand + passed) % count);
		void *record = pool_record(segment, pool, shape, index);
		int rc = record ? take(context, record, index) : -EUCLEAN;

		if (rc == -EAGAIN)
			continue;
		store(&pool->hand, index + 1);
		store(&pool->debt, MAX(debt + passed, SEARCH_ALLOWANCE) - SEARCH_ALLOWANCE);
		return rc;
	}
	return -EAGAIN;
}

int pool_claim(struct segment *segment, struct pool *pool, const struct pool_shape *shape,
	       pool_take_fn *take, void *context)
{
	uint32_t count = pool_count(pool, shape);
	int rc;

	/* This growth only saves time, so its failure does not matter. */
	if (load(&pool->debt) > UINT64_C(2) * count && count < shape->limit)
		grow(segment, pool, shape, count);
	do {
		count = pool_count(pool, shape);
		rc = search(segment, pool, shape, count, take, context);
		if (rc != -EAGAIN)
			return rc;
		rc = grow(segment, pool, shape, count);
	} while (rc == 0);
	return rc;
}
