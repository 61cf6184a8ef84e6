/*
 * One CAS both takes space and records which link it is for. Setting the link is a second step,
 * which every allocator first performs for its predecessor. So a process halted between the two
 * leaks nothing and delays nobody, and a late helper finds the link already set.
 *
 *   arena.version  the top (high half) and the start of the last allocation, in cache lines
 *   arena.value    the offset of that allocation's link
 */
#include "segment/arena.h"

#include "os/error.h"

#include <inttypes.h>
#include <sys/param.h>

static uint64_t top_of(struct pair_value arena)
{
	return MAX((arena.version >> 32) * CACHE_LINE, sizeof(struct segment_header));
}

uint64_t arena_top(const struct segment *segment)
{
	return top_of(pair_load(&segment_header(segment)->arena));
}

static int set_last_link(struct segment *segment, struct pair_value arena)
{
	word *link;

	if (!arena.version)
		return 0;
	link = segment_at(segment, arena.value, sizeof(*link), sizeof(*link));
	if (!link)
		return -EUCLEAN;
	if (!load(link))
		cas(link, 0, (arena.version & UINT32_MAX) * CACHE_LINE);
	return 0;
}

static int try_allocate(struct segment *segment, word *link, uint64_t size,
			enum arena_backing backing)
{
	struct pair *shared = &segment_header(segment)->arena;
	struct pair_value arena = pair_load(shared);
	uint64_t alignment = backing == ARENA_SPARSE_PAGES ? ARENA_PAGE : CACHE_LINE;
	uint64_t start = roundup(top_of(arena), alignment);
	uint64_t end = start + roundup(size, alignment);
	uint64_t backed = backing == ARENA_BACKED ? end - start : 1;
	int rc = set_last_link(segment, arena);

	if (rc < 0 || load(link))
		return rc;
	if (end > segment->max_size)
		return fail(-ENOSPC, "the bus has reached its size limit of %" PRIu64 " MiB",
			    segment->max_size / MIB);
	/* Before the CAS, so that the file always reaches the top. */
	rc = segment_back(segment, end - backed, backed);
	if (rc < 0)
		return rc;
	pair_cas(shared, arena,
		 (struct pair_value){ (end / CACHE_LINE) << 32 | start / CACHE_LINE,
				      segment_offset(segment, link) });
	return 0;
}

int arena_provide(struct segment *segment, word *link, uint64_t size, enum arena_backing backing,
		  void **space)
{
	while (!load(link)) {
		int rc = try_allocate(segment, link, size, backing);

		if (rc < 0)
			return rc;
	}
	*space = segment_follow(segment, link, size);
	return *space ? 0 : -EUCLEAN;
}
