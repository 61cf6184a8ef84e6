#include "os/error.h"

#include <shmbus/bus.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define TEXT_MAX 1024

static _Thread_local char formatted[TEXT_MAX];
static _Thread_local const char *last_error = "no error";

const char *shmbus_last_error(void)
{
	return last_error;
}

void error_set_literal(const char *text)
{
	last_error = text;
}

void error_format(const char *format, ...)
{
	char text[TEXT_MAX]; /* an argument may be the last error itself */
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	last_error = memcpy(formatted, text, strlen(text) + 1);
}

int error_format_errno(const char *format, ...)
{
	int error = errno;
	char action[TEXT_MAX], reason[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(action, sizeof(action), format, arguments);
	va_end(arguments);
	error_format("%s: %s", action, strerror_r(error, reason, sizeof(reason)));
	return error;
}
