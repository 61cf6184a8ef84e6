/* Making, opening and removing the file of a bus. */
#ifndef SEGMENT_FILE_H
#define SEGMENT_FILE_H

#include "os/descriptor.h"
#include "segment/path.h"

#include <shmbus/bus.h>

/* Open an existing file. At a default path it must be ours, and no more open than `mode`. */
int file_open(struct descriptor *file, const struct bus_path *path, int access, uint32_t mode);

/* Returns 0 also if someone else has just created it. */
int file_create(const struct bus_path *path, const struct shmbus_options *options);

/* -ENOENT unless the path still leads to the open file. */
int file_confirm(const struct descriptor *file, const struct bus_path *path);

static inline bool file_is_same(const struct descriptor *one, const struct descriptor *other)
{
	return one->device == other->device && one->inode == other->inode;
}

#endif
