#include "segment/tenancy.h"

#include "os/error.h"
#include "segment/hash.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A lock offset has 63 bits: 39 of the name's hash, then 24 of the inode. */
#define BYTES_PER_NAME (INT64_C(1) << 24)

static int open_guard(struct guard *guard, const char *folder, uint64_t name_hash)
{
	guard->first_byte = (int64_t)(name_hash >> 1) & -BYTES_PER_NAME;
	return descriptor_open(&guard->folder, folder, O_RDONLY | O_DIRECTORY);
}

static int open_parent(struct tenancy *tenancy, const struct bus_path *path)
{
	char parent[PATH_MAX], *slash;
	struct statx folder;
	uint64_t name_hash;
	int rc;

	if (statx(tenancy->guards[GUARD_FOLDER].folder.fd, "", AT_EMPTY_PATH, 0, &folder) < 0)
		return fail_errno("cannot examine %s", path->folder);
	if (folder.stx_attributes & STATX_ATTR_MOUNT_ROOT ||
	    !(folder.stx_attributes_mask & STATX_ATTR_MOUNT_ROOT))
		return 0;
	rc = realpath(path->folder, parent) ? 0 : -errno;
	if (rc == 0) {
		slash = strrchr(parent, '/');
		name_hash = hash_text(path->file, hash_text(slash + 1, 0));
		slash[slash == parent] = '\0';
		rc = open_guard(&tenancy->guards[GUARD_PARENT], parent, name_hash);
	}
	/* A bus must not need more permission than that to use its own folder. */
	return rc == 0 || rc == -EACCES
		       ? 0
		       : fail_errno("cannot open the folder above %s", path->folder);
}

int tenancy_open(struct tenancy *tenancy, const struct bus_path *path)
{
	if (open_guard(&tenancy->guards[GUARD_FOLDER], path->folder, hash_text(path->file, 0)) < 0)
		return fail_errno("cannot open the bus's folder %s", path->folder);
	return open_parent(tenancy, path);
}

static int guard_count(const struct tenancy *tenancy)
{
	return tenancy->guards[GUARD_PARENT].folder.fd ? GUARD_COUNT : GUARD_PARENT;
}

static int check_range(const struct tenancy *tenancy, const struct bus_path *path, int64_t from,
		       int64_t to)
{
	for (int i = 0; i < guard_count(tenancy); i++) {
		const struct guard *guard = &tenancy->guards[i];
		int held = from < to ? descriptor_probe_range(&guard->folder,
							      guard->first_byte + from, to - from)
				     : 0;

		if (held < 0)
			return fail_errno("cannot test the locks on %s", path->folder);
		if (held)
			return fail(
				-ESTALE,
				"%s was removed or replaced while in use (by rm, or systemd's "
				"RemoveIPC?); stop the processes that still use it, then try again",
				path->full);
	}
	return 0;
}

int tenancy_check_vacant(const struct tenancy *tenancy, const struct bus_path *path)
{
	return check_range(tenancy, path, 0, BYTES_PER_NAME);
}

int tenancy_take(const struct tenancy *tenancy, const struct bus_path *path,
		 const struct descriptor *file)
{
	int64_t own = (int64_t)(file->inode % BYTES_PER_NAME);
	int rc;

	for (int i = 0; i < guard_count(tenancy); i++)
		if (descriptor_lock(&tenancy->guards[i].folder, F_RDLCK,
				    tenancy->guards[i].first_byte + own, 1) < 0)
			return fail_errno("cannot lock the folder %s", path->folder);
	rc = check_range(tenancy, path, 0, own);
	return rc < 0 ? rc : check_range(tenancy, path, own + 1, BYTES_PER_NAME);
}

void tenancy_give_up(const struct tenancy *tenancy)
{
	for (int i = 0; i < guard_count(tenancy); i++)
		descriptor_lock(&tenancy->guards[i].folder, F_UNLCK, 0, 0);
}

void tenancy_close(struct tenancy *tenancy)
{
	for (int i = 0; i < GUARD_COUNT; i++)
		descriptor_close(&tenancy->guards[i].folder);
}
