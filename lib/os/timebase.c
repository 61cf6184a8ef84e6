#include "os/timebase.h"

#include "os/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t timebase_offset(void)
{
	/* A kernel without the file has no time namespaces. */
	int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	char text[128] = "", *field;
	int64_t seconds;

	if (fd < 0)
		return 0;
	field = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, "monotonic") : NULL;
	close(fd);
	if (!field)
		return 0;
	seconds = strtoll(field + strlen("monotonic"), &field, 10);
	return seconds * SECOND + strtoll(field, NULL, 10);
}
