/*
 * A mapped bus file. The whole of its max_size is mapped once, so addresses never move, and the
 * file grows underneath. Any offset read from the file goes through segment_at().
 */
#ifndef SEGMENT_SEGMENT_H
#define SEGMENT_SEGMENT_H

#include "os/descriptor.h"
#include "segment/header.h"

struct segment {
	char *base;
	/* How much of the mapping the file is known to cover. */
	word covered;
	/* Private copies, which later damage to the file cannot change. */
	uint64_t max_size;
	uint64_t hash_seed;
	struct descriptor file;
};

/* Check and map segment->file, which is open. `path` is for messages. */
int segment_map(struct segment *segment, const char *path, bool writable);
void segment_unmap(struct segment *segment);

/* Give an empty file its header. */
int segment_format(int fd, uint64_t max_size);

/* -EPROTO if the file is no bus of any build. */
int segment_check_magic(int fd, const char *path);

/* Reserve memory for a range before it is touched: a full tmpfs must be an error, not SIGBUS. */
int segment_back(struct segment *segment, uint64_t offset, uint64_t size);

/* Return a range's memory to the system. Nobody may touch it until it is backed again. */
void segment_unback(struct segment *segment, uint64_t offset, uint64_t size);

/* Look at the file's size again. If it ends before `end`, false with the error text set. */
bool segment_covers(struct segment *segment, uint64_t end);

static inline struct segment_header *segment_header(const struct segment *segment)
{
	return (struct segment_header *)segment->base;
}

static inline void *segment_area(const struct segment *segment, enum area area)
{
	return segment_header(segment)->areas[area];
}

static inline uint64_t segment_offset(const struct segment *segment, const volatile void *address)
{
	return (uint64_t)((const volatile char *)address - segment->base);
}

[[gnu::cold]] void segment_report_stray(uint64_t offset);

/* NULL, with the error text set for -EUCLEAN, unless the range is aligned and inside the file. */
static inline void *segment_at(struct segment *segment, uint64_t offset, uint64_t size,
			       uint64_t alignment)
{
	if (unlikely(offset - CACHE_LINE >= SEGMENT_SIZE_MAX || offset % alignment)) {
		segment_report_stray(offset);
		return NULL;
	}
	if (unlikely(offset + size > load(&segment->covered)) &&
	    !segment_covers(segment, offset + size))
		return NULL;
	return segment->base + offset;
}

/* What the arena allocated for a link that is set. */
static inline void *segment_follow(struct segment *segment, const word *link, uint64_t size)
{
	return segment_at(segment, load(link), size, CACHE_LINE);
}

#endif
