#include "os/arguments.h"

#include <shmbus/bus.h>
#include <string.h>
#include <sys/param.h>

#define OPTIONS_SIZE_MAX 4096

int options_copy(void *known, size_t known_size, const void *given)
{
	const unsigned char *bytes = given;
	size_t size;

	memset(known, 0, known_size);
	if (!given)
		return 0;
	memcpy(&size, given, sizeof(size));
	if (size < sizeof(size) || size > OPTIONS_SIZE_MAX)
		return fail(-EINVAL, "the options have .size = %zu; set it to their sizeof", size);
	for (size_t i = known_size; i < size; i++)
		if (bytes[i])
			return fail(-EINVAL, "the options set a field that shmbus %s does not have",
				    SHMBUS_VERSION);
	memcpy(known, given, MIN(size, known_size));
	return 0;
}

int name_validate(const char *name)
{
	if (!name)
		return fail_null("the name");
	if (strnlen(name, SHMBUS_NAME_MAX + 1) > SHMBUS_NAME_MAX)
		return fail(-ENAMETOOLONG, "the name is longer than the limit of %d bytes",
			    SHMBUS_NAME_MAX);
	return 0;
}
