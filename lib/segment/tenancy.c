#include "segment/tenancy.h"

#include "os/error.h"
#include "segment/hash.h"

#include <fcntl.h>

/* A lock offset has 63 bits: 39 of the name's hash, then 24 of the inode. */
#define BYTES_PER_NAME (INT64_C(1) << 24)

static int64_t first_byte(const struct bus_path *path)
{
	return (int64_t)(hash_text(path->file, 0) >> 1) & -BYTES_PER_NAME;
}

static int check_range(const struct descriptor *folder, const struct bus_path *path, int64_t from,
		       int64_t to)
{
	int held =
		from < to ? descriptor_probe_range(folder, first_byte(path) + from, to - from) : 0;

	if (held <= 0)
		return held < 0 ? fail_errno("cannot test the locks on %s", path->folder) : 0;
	return fail(-ESTALE,
		    "%s was removed or replaced while in use (by rm, or systemd's RemoveIPC?); "
		    "stop the processes that still use it, then try again",
		    path->full);
}

int tenancy_open(struct descriptor *folder, const struct bus_path *path)
{
	if (descriptor_open(folder, path->folder, O_RDONLY | O_DIRECTORY) < 0)
		return fail_errno("cannot open the bus's folder %s", path->folder);
	return 0;
}

int tenancy_check_vacant(const struct descriptor *folder, const struct bus_path *path)
{
	return check_range(folder, path, 0, BYTES_PER_NAME);
}

int tenancy_take(const struct descriptor *folder, const struct bus_path *path,
		 const struct descriptor *file)
{
	int64_t own = (int64_t)(file->inode % BYTES_PER_NAME);
	int rc;

	if (descriptor_lock(folder, F_RDLCK, first_byte(path) + own, 1) < 0)
		return fail_errno("cannot lock the folder %s", path->folder);
	rc = check_range(folder, path, 0, own);
	return rc < 0 ? rc : check_range(folder, path, own + 1, BYTES_PER_NAME);
}
