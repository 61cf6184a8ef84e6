/* The per-thread text behind shmbus_last_error(). Codes are negative errno values. */
#ifndef OS_ERROR_H
#define OS_ERROR_H

#include <errno.h>

#define ERROR_TEXT_MAX 1024

[[gnu::format(printf, 1, 2), gnu::cold]] void error_format(const char *format, ...);
/* Appends the meaning of errno, and returns errno. */
[[gnu::format(printf, 1, 2), gnu::cold]] int error_format_errno(const char *format, ...);
void error_set_literal(const char *text);

#define fail(code, ...) (error_format(__VA_ARGS__), (code))
#define fail_errno(...) negative_errno(error_format_errno(__VA_ARGS__))
/* For failures that a program polls for: it formats nothing. */
#define fail_literal(code, text) (error_set_literal(text), (code))
#define fail_damaged(...) fail(-EUCLEAN, "the bus is damaged: " __VA_ARGS__)
#define fail_cancelled() fail_literal(-ECANCELED, "the wait was cancelled")
#define fail_no_memory() fail_literal(-ENOMEM, "out of memory")

/* The system's EAGAIN is a shortage, as of threads; ours would say that there is nothing to get. */
static inline int negative_errno(int error)
{
	if (error == EAGAIN)
		return -ENOMEM;
	return error > 0 ? -error : -EIO;
}

#endif
