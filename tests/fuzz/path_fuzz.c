/* A bus's name gives one file of the default folder, and a path gives the file that it names. */
#include "fuzz.h"
#include "segment/path.h"

#include <errno.h>
#include <shmbus.h>

static void check_name(const char *name)
{
	struct bus_path path, again;
	const char *listed;
	int rc = path_resolve(name, &path);

	require(rc == (strlen(name) > SHMBUS_NAME_MAX ? -ENAMETOOLONG : 0));
	if (rc < 0)
		return;
	listed = path_bus_name(path.file);
	require(!path.given && listed && strcmp(path.folder, path_default_folder()) == 0);
	require(strcmp(listed, name) == 0 || strlen(path.file) == NAME_MAX);
	/* shmbus_list() opens a bus by the name that it lists. */
	require(path_resolve(listed, &again) == 0 && strcmp(again.full, path.full) == 0);
}

static void check_path(const char *name)
{
	const char *file = strrchr(name, '/') + 1;
	struct bus_path path;
	int rc = path_resolve(name, &path);

	if (strlen(name) >= PATH_MAX || strlen(file) > NAME_MAX)
		require(rc == -ENAMETOOLONG);
	else if (!*file)
		require(rc == -EISDIR);
	else
		require(rc == 0 && path.given && strcmp(path.file, file) == 0 &&
			strcmp(path.full, name) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_string(data, size);
	/* Under a folder that does not exist, so that no path leads to a file of the machine. */
	g_autofree char *path = g_strconcat(path_default_folder(), "/absent/", text, NULL);

	check_path(path);
	check_name(g_strdelimit(text, "/", '_'));
	return 0;
}
