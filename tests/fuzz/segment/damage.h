/* Edits to a bus's file, aimed at the words that are in use. */
#ifndef FUZZ_DAMAGE_H
#define FUZZ_DAMAGE_H

#include <glib.h>
#include <stdint.h>

/* Any bytes are a valid edit. */
struct edit {
	/* Which word, counted among those in use. */
	uint16_t target;
	uint8_t kind;
	uint8_t shift;
	uint32_t operand;
};

/* Call `visit` on each part of the file that has memory behind it. */
void for_each_extent(int fd, void (*visit)(void *context, uint64_t offset, GBytes *bytes),
		     void *context);

GArray *find_lines_in_use(int fd);

/*
 * `earlier` is NULL for a file that nobody has open. Otherwise half of the edits go to the lines
 * that have changed since, which the next calls are likely to need. A file that is open is never
 * truncated, since no library could survive that.
 */
void damage_file(int fd, const struct edit *edits, size_t count, const GArray *earlier);

#endif
