/* Letting programs set the error text. */
#include "os/error.h"

#include <shmbus/bus.h>
#include <stdarg.h>
#include <stdio.h>

int shmbus_fail(int code, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return fail(code, "%s", text);
}
