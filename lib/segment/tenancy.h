/*
 * The guard against a second bus of the same name. A stray rm, or systemd's RemoveIPC, can unlink a
 * live bus; a newcomer would then found another, with a leader of its own. So every client holds a
 * read lock on one byte of the folder, chosen by the file's name and inode, which outlasts the
 * unlink. Whoever finds another inode's byte held under the same name stays out.
 *
 * The folder can be removed too, as systemd does with a RuntimeDirectory, so the same is done in
 * its parent. Not if the folder is a mount point: that cannot be removed, and other mount
 * namespaces may rightly have other buses there.
 *
 * Each side locks its own byte before it looks for others, so of two rivals at least one gives way.
 */
#ifndef SEGMENT_TENANCY_H
#define SEGMENT_TENANCY_H

#include "os/descriptor.h"
#include "segment/path.h"

enum { GUARD_FOLDER, GUARD_PARENT, GUARD_COUNT };

struct guard {
	/* Closed if there is no such guard. */
	struct descriptor folder;
	/* Of the range that stands for the name. */
	int64_t first_byte;
};

struct tenancy {
	struct guard guards[GUARD_COUNT];
};

int tenancy_open(struct tenancy *tenancy, const struct bus_path *path);

/* Before creating a file. -ESTALE if a bus of that name is in use. */
int tenancy_check_vacant(const struct tenancy *tenancy, const struct bus_path *path);

/* -ESTALE if another file of that name is in use. */
int tenancy_take(const struct tenancy *tenancy, const struct bus_path *path,
		 const struct descriptor *file);

/* Closing alone would leave it to any child that has a copy of a descriptor. */
void tenancy_give_up(const struct tenancy *tenancy);
void tenancy_close(struct tenancy *tenancy);

#endif
