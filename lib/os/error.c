#include "os/error.h"

#include <shmbus/bus.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local char formatted[ERROR_TEXT_MAX];
static thread_local const char *last_error = "no error";

const char *shmbus_last_error(void)
{
	return last_error;
}

void error_set_literal(const char *text)
{
	last_error = text;
}

[[gnu::format(printf, 1, 0)]] static void set_text(const char *format, va_list arguments)
{
	char text[ERROR_TEXT_MAX]; /* an argument may be the last error itself */

	vsnprintf(text, sizeof(text), format, arguments);
	last_error = memcpy(formatted, text, strlen(text) + 1);
}

void error_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_text(format, arguments);
	va_end(arguments);
}

int shmbus_fail(int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_text(format, arguments);
	va_end(arguments);
	return code;
}

int error_format_errno(const char *format, ...)
{
	int error = errno;
	char action[ERROR_TEXT_MAX], reason[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(action, sizeof(action), format, arguments);
	va_end(arguments);
	error_format("%s: %s", action, strerror_r(error, reason, sizeof(reason)));
	return error;
}
