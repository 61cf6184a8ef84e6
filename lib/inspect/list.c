#include "client/bus.h"
#include "client/record.h"
#include "os/arguments.h"
#include "segment/path.h"

#include <dirent.h>
#include <shmbus/inspect.h>
#include <stdlib.h>
#include <sys/stat.h>

static int is_own_bus(const struct dirent *file)
{
	return path_bus_name(file->d_name) != NULL;
}

static void present(const char *name, void (*visit)(void *, const struct shmbus_bus_info *),
		    void *context)
{
	struct shmbus_options options = { .size = sizeof(options), .flags = SHMBUS_INSPECT };
	struct bus_path path;
	struct shmbus_bus_info info = { .name = name, .path = path.full };
	struct shmbus *bus;
	struct stat file;
	int rc;

	if (path_resolve(name, &path) < 0)
		return;
	if (lstat(path.full, &file) == 0)
		info.bytes = (uint64_t)file.st_blocks * S_BLKSIZE;
	rc = shmbus_open(name, &options, &bus);
	if (rc < 0)
		info.problem = shmbus_last_error();
	else
		info.clients = client_count(&bus->client);
	shmbus_close(bus);
	if (rc != -ENOENT)
		visit(context, &info);
}

int shmbus_list(void (*visit)(void *context, const struct shmbus_bus_info *bus), void *context)
{
	struct dirent **files;
	int count;

	if (!visit)
		return fail_null("the visitor");
	count = scandir(path_default_folder(), &files, is_own_bus, alphasort);
	if (count < 0)
		return fail_errno("cannot list %s", path_default_folder());
	for (int i = 0; i < count; i++) {
		present(path_bus_name(files[i]->d_name), visit, context);
		free(files[i]);
	}
	free(files);
	return 0;
}
