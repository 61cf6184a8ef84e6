/* Checks on what callers pass in. */
#ifndef OS_ARGUMENTS_H
#define OS_ARGUMENTS_H

#include "os/error.h"

#include <stddef.h>

#define fail_null(what) fail_literal(-EINVAL, what " is NULL")

/* Copy a struct that starts with its own size, from a caller built against any release. */
int options_copy(void *known, size_t known_size, const void *given);

int name_validate(const char *name);

#endif
