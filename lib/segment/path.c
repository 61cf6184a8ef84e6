#include "segment/path.h"

#include "os/arguments.h"
#include "segment/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX_MAX 32
#define HASH_SUFFIX_LENGTH 17

static const char *setting(const char *variable, const char *otherwise)
{
	const char *value = secure_getenv(variable);

	return value && *value ? value : otherwise;
}

/* Never $XDG_RUNTIME_DIR: it differs between cron and a login, which would split the bus. */
const char *path_default_folder(void)
{
	return setting("SHMBUS_DIR", "/dev/shm");
}

static size_t format_prefix(char prefix[PREFIX_MAX])
{
	return (size_t)snprintf(prefix, PREFIX_MAX, "shmbus.%u.", geteuid());
}

const char *path_bus_name(const char *file)
{
	char prefix[PREFIX_MAX];
	size_t length = format_prefix(prefix);

	return strncmp(file, prefix, length) == 0 ? file + length : NULL;
}

static int place_by_name(const char *name, struct bus_path *path)
{
	size_t prefix_length = format_prefix(path->file);
	size_t room = sizeof(path->file) - prefix_length;
	int rc = name_validate(name);

	if (rc < 0)
		return rc;
	/* A name too long for a file name ends in its hash. */
	if ((size_t)snprintf(path->file + prefix_length, room, "%s", name) >= room)
		snprintf(path->file + NAME_MAX - HASH_SUFFIX_LENGTH, HASH_SUFFIX_LENGTH + 1,
			 "~%016" PRIx64, hash_text(name, 0));
	if (snprintf(path->folder, sizeof(path->folder), "%s", path_default_folder()) >= PATH_MAX)
		return fail(-ENAMETOOLONG, "$SHMBUS_DIR is longer than %d bytes", PATH_MAX - 1);
	return 0;
}

static int place_by_path(const char *name, struct bus_path *path)
{
	struct stat link;
	bool exists = lstat(name, &link) == 0;
	char *slash;

	if (!exists && errno != ENOENT && errno != ENAMETOOLONG)
		return fail_errno("cannot examine %s", name);
	/* The guard against removal must stand in the folder that really holds the file. */
	if (exists && S_ISLNK(link.st_mode)) {
		if (!realpath(name, path->folder))
			return fail_errno("cannot follow the link %s", name);
	} else if (snprintf(path->folder, sizeof(path->folder), "%s", name) >= PATH_MAX) {
		return fail(-ENAMETOOLONG, "the bus's path is longer than %d bytes", PATH_MAX - 1);
	}
	slash = strrchr(path->folder, '/');
	if (!slash[1])
		return fail(-EISDIR, "%s names a folder, not a bus file", name);
	if (snprintf(path->file, sizeof(path->file), "%s", slash + 1) > NAME_MAX)
		return fail(-ENAMETOOLONG, "the bus's file name is longer than %d bytes", NAME_MAX);
	slash[slash == path->folder] = '\0';
	return 0;
}

int path_resolve(const char *name, struct bus_path *path)
{
	int rc;

	if (!name)
		name = setting("SHMBUS", "default");
	path->given = strchr(name, '/');
	rc = path->given ? place_by_path(name, path) : place_by_name(name, path);
	if (rc == 0)
		snprintf(path->full, sizeof(path->full), "%s/%s", path->folder, path->file);
	return rc;
}
