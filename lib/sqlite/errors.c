/* This library shares the core's argument checks, whose error text must go to the core. */
#include "os/error.h"

#include <shmbus/bus.h>
#include <stdarg.h>
#include <stdio.h>

void error_set_literal(const char *text)
{
	shmbus_fail(0, "%s", text);
}

void error_format(const char *format, ...)
{
	char text[ERROR_TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	error_set_literal(text);
}
