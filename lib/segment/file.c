#include "segment/file.h"

#include "os/error.h"
#include "segment/segment.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define OTHERS_ACCESS (S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH)

static int vet(struct descriptor *file, const struct bus_path *path, uint32_t mode)
{
	struct stat status;

	if (fstat(file->fd, &status) < 0)
		return fail_errno("cannot examine %s", path->full);
	if (!S_ISREG(status.st_mode))
		return fail(-EPROTO, "%s is not a bus: it is no regular file", path->full);
	file->device = status.st_dev;
	file->inode = status.st_ino;
	if (path->given)
		return 0;
	if (status.st_uid != geteuid())
		return fail(-EACCES, "%s belongs to user %u, not to user %u", path->full,
			    status.st_uid, geteuid());
	if (status.st_mode & OTHERS_ACCESS & ~mode)
		return fail(-EACCES,
			    "%s is open to other users (mode %04o); if that is meant, name the bus "
			    "by this path",
			    path->full, status.st_mode & ALLPERMS);
	return 0;
}

int file_open(struct descriptor *file, const struct bus_path *path, int access, uint32_t mode)
{
	/* No O_CREAT: fs.protected_regular refuses it on another user's file in /dev/shm. */
	int rc = descriptor_open(file, path->full, access | O_NOFOLLOW);

	if (rc == -ENOENT)
		return fail(rc, "there is no bus at %s", path->full);
	if (rc == -ELOOP)
		return fail(-EACCES, "%s is a symlink, which anyone may have put there",
			    path->full);
	if (rc < 0)
		return fail_errno("cannot open %s", path->full);
	rc = vet(file, path, mode);
	if (rc < 0)
		descriptor_close(file);
	return rc;
}

static int finish_and_link(int fd, const struct bus_path *path,
			   const struct shmbus_options *options)
{
	char unnamed[32];
	int rc = segment_format(fd, options->max_size);

	if (rc < 0)
		return rc;
	if (options->group && fchown(fd, (uid_t)-1, options->group) < 0)
		return fail_errno("cannot give the bus to group %u", options->group);
	if (fchmod(fd, options->mode) < 0)
		return fail_errno("cannot give the bus mode %04o", options->mode);
	snprintf(unnamed, sizeof(unnamed), "/proc/self/fd/%d", fd);
	if (linkat(AT_FDCWD, unnamed, AT_FDCWD, path->full, AT_SYMLINK_FOLLOW) < 0 &&
	    errno != EEXIST)
		return fail_errno("cannot link %s as %s", unnamed, path->full);
	return 0;
}

/* The file has no name until it is complete, so a creator that halts leaves nothing to find. */
int file_create(const struct bus_path *path, const struct shmbus_options *options)
{
	struct descriptor file = {};
	int rc;

	if (descriptor_open(&file, path->folder, O_TMPFILE | O_RDWR) < 0)
		return fail_errno("cannot create a bus in %s", path->folder);
	rc = finish_and_link(file.fd, path, options);
	descriptor_close(&file);
	return rc;
}

int file_confirm(const struct descriptor *file, const struct bus_path *path)
{
	struct stat named;

	if (lstat(path->full, &named) < 0) {
		if (errno != ENOENT)
			return fail_errno("cannot examine %s", path->full);
	} else if (file->device == named.st_dev && file->inode == named.st_ino) {
		return 0;
	}
	return fail(-ENOENT, "the bus at %s has just been removed", path->full);
}

static int remove_unused(const struct descriptor *file, const struct bus_path *path)
{
	int rc = path->given ? segment_check_magic(file->fd, path->full) : 0;

	if (rc < 0)
		return rc == -EPROTO ? fail(rc, "%s is not a bus, so it was left alone", path->full)
				     : rc;
	/* Conflicts with every client's fence, and keeps out those about to take one. */
	rc = descriptor_lock(file, F_WRLCK, 0, 0);
	if (rc == -EAGAIN)
		return fail(-EBUSY, "the bus at %s is in use", path->full);
	if (rc < 0)
		return fail_errno("cannot lock %s", path->full);
	rc = file_confirm(file, path);
	if (rc < 0)
		return rc;
	return unlink(path->full) < 0 ? fail_errno("cannot remove %s", path->full) : 0;
}

int shmbus_destroy(const char *name)
{
	struct descriptor file = {};
	struct bus_path path;
	int rc = path_resolve(name, &path);

	if (rc == 0)
		rc = file_open(&file, &path, O_RDWR, ALLPERMS);
	if (rc == 0)
		rc = remove_unused(&file, &path);
	descriptor_close(&file);
	return rc;
}
