/*
 * The start of a bus file. Everything else is allocated from the arena and reached by offset.
 *
 * Zero is the initial state of every structure, so there is nothing to set up half-way. Each layer
 * keeps its root in an area of its own. The layout grows by addition: a spare area, link or field,
 * with a bit in required_features if older builds must not attach.
 */
#ifndef SEGMENT_HEADER_H
#define SEGMENT_HEADER_H

#include "os/atomic.h"

#include <stddef.h>

#define SEGMENT_MAGIC "shmbus\r\n"
#define SEGMENT_LAYOUT 1
#define SEGMENT_KNOWN_FEATURES UINT64_C(0)

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define SEGMENT_SIZE_MIN MIB
#define SEGMENT_SIZE_DEFAULT (16 * GIB)
#define SEGMENT_SIZE_MAX (64 * GIB)

#define ASSERT_SIZE(type, size) static_assert(sizeof(type) == (size), "the layout has changed")

#define AREA_SIZE 4096
enum area {
	AREA_CLIENTS,
	AREA_CHANNELS,
	AREA_BLOCKS,
	AREA_LOCKS,
	AREA_SERVICES,
	AREA_CACHES,
	AREA_STORE,
	AREA_COUNT = 15
};

/* Written before the file has a name, and never again. Every layout starts with these fields. */
struct segment_identity {
	[[gnu::nonstring]] char magic[8];
	uint32_t layout;
	uint32_t word_bits;
	/* The C library and processor, which decide the layout of a pthread mutex. */
	char platform[24];
	uint64_t required_features;
	uint64_t max_size;
	/* Random. It is also the bus's id. */
	uint64_t hash_seed;
};
ASSERT_SIZE(struct segment_identity, 64);

struct segment_header {
	struct segment_identity identity;
	/* See arena.c. */
	struct pair arena;
	/* No fencing token is given out below this. Anyone raises it. */
	word token_floor;
	alignas(AREA_SIZE) char areas[AREA_COUNT][AREA_SIZE];
};
ASSERT_SIZE(struct segment_header, 64 * KIB);

#endif
