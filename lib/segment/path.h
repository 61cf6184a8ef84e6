/* Where a bus's file is. */
#ifndef SEGMENT_PATH_H
#define SEGMENT_PATH_H

#include <limits.h>

struct bus_path {
	char folder[PATH_MAX];
	char file[NAME_MAX + 1];
	char full[PATH_MAX + NAME_MAX + 1];
	/* The caller gave a path, and so vouches for whatever is there. */
	bool given;
};

/* A NULL name is the default bus. */
int path_resolve(const char *name, struct bus_path *path);

const char *path_default_folder(void);

/* The bus name in a file name of the default folder, or NULL if it is not this user's bus. */
const char *path_bus_name(const char *file);

#endif
