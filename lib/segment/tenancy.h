/*
 * The guard against a second bus of the same name. A stray rm, or systemd's RemoveIPC, can unlink a
 * live bus; a newcomer would then found another, with a leader of its own. So every client holds a
 * read lock on one byte of the folder, chosen by the file's name and inode, which outlasts the
 * unlink. Whoever finds another inode's byte held under the same name stays out.
 *
 * Each side locks its own byte before it looks for others, so of two rivals at least one gives way.
 */
#ifndef SEGMENT_TENANCY_H
#define SEGMENT_TENANCY_H

#include "os/descriptor.h"
#include "segment/path.h"

int tenancy_open(struct descriptor *folder, const struct bus_path *path);

/* Before creating a file. -ESTALE if a bus of that name is in use. */
int tenancy_check_vacant(const struct descriptor *folder, const struct bus_path *path);

/* Lasts until `folder` is closed. -ESTALE if another file of that name is in use. */
int tenancy_take(const struct descriptor *folder, const struct bus_path *path,
		 const struct descriptor *file);

#endif
