/*
 * Blocks hold the payloads that do not fit in a ring entry. They are pooled bus-wide, by size.
 *
 * A sender takes a block, fills it, and seals it with the position after its last payload. It is
 * free again, with nobody having to say so, once the channel's `released` has got there and no
 * listener pins it. Whoever finds one still being filled by a client that is gone seals it.
 *
 * Small payloads share a block, and listeners copy them out. A large one has a block to itself,
 * which listeners pin and read in place.
 */
#ifndef CHANNEL_BLOCK_H
#define CHANNEL_BLOCK_H

#include "channel/ring.h"

#include <shmbus/channel.h>

#define SMALL_MAX (16 * KIB)
/* The library's own posts have a header on top of the users' limit. */
#define LARGE_MAX (SHMBUS_MESSAGE_MAX + KIB)
/* 256 B to 64 KiB by fours, then the large ones: 32 KiB to 32 MiB by twos. */
#define SMALL_CLASSES 5
#define SIZE_CLASSES 16

struct block_record;

/* A block that this process is filling. */
struct block {
	struct block_record *record;
	char *data;
	unsigned size_class;
};

static inline bool class_is_large(unsigned size_class)
{
	return size_class >= SMALL_CLASSES;
}

static inline uint64_t class_size(unsigned size_class)
{
	return class_is_large(size_class) ? 2 * SMALL_MAX << (size_class - SMALL_CLASSES)
					  : UINT64_C(256) << (2 * size_class);
}

/* The first class from `least` on that holds `size` bytes. */
static inline unsigned class_for(uint64_t size, unsigned least)
{
	while (class_size(least) < size)
		least++;
	return least;
}

/* `size` is how much of a large block will be touched. */
int block_take(const struct ring *ring, unsigned size_class, uint64_t size, struct block *block);

/* Give the block up, if there is one. No position from `end` on refers to it. */
void block_seal(struct block *block, uint64_t end);

/* Return the memory of all free large blocks to the system. */
void block_trim(const struct ring *ring);

struct checker;
void block_check(struct client *self, struct checker *checker);

#endif
