#include "sqlite/identity.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int check_file(const char *path)
{
	struct stat file;

	if (stat(path, &file) < 0)
		return errno == ENOENT ? 0 : shmbus_fail(-errno, "cannot examine %s: %m", path);
	if (!S_ISREG(file.st_mode))
		return shmbus_fail(-EISDIR, "%s is not a regular file", path);
	if (file.st_nlink > 1)
		return shmbus_fail(
			-EMLINK, "%s has hard links, and SQLite would keep a separate log for each",
			path);
	return 0;
}

int identity_find(const char *path, struct identity *identity)
{
	sqlite3_vfs *files = sqlite3_vfs_find(NULL);
	struct stat folder;
	char *slash;
	int rc;

	if (!path || !*path)
		return shmbus_fail(-EINVAL, "the database's path is empty");
	/* As SQLite itself will resolve it, links that lead nowhere yet included. */
	if (!files ||
	    (files->xFullPathname(files, path, PATH_MAX, identity->path) & 0xff) != SQLITE_OK)
		return shmbus_fail(-ENOENT, "cannot resolve the path %s: %m", path);
	rc = check_file(identity->path);
	if (rc < 0)
		return rc;
	slash = strrchr(identity->path, '/');
	*slash = '\0';
	if (stat(*identity->path ? identity->path : "/", &folder) < 0)
		return shmbus_fail(-errno, "cannot use the database's folder %s: %m",
				   identity->path);
	*slash = '/';
	snprintf(identity->name, sizeof(identity->name), "sqlite:%s@%jx:%ju", slash + 1,
		 (uintmax_t)folder.st_dev, (uintmax_t)folder.st_ino);
	return 0;
}
