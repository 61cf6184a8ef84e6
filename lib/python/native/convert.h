/* Between Python's values and the library's. The to_ functions are "O&" converters. */
#ifndef NATIVE_CONVERT_H
#define NATIVE_CONVERT_H

#include <Python.h>
#include <errno.h>
#include <shmbus.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

struct payload {
	const void *data;
	size_t size;
	enum shmbus_format format;
	Py_buffer view;
};

int convert_set_up(void);

/* Seconds or None, as int64_t nanoseconds. */
int to_timeout(PyObject *seconds, void *nanoseconds);
/* A str, as a const char * that lasts as long as it does. */
int to_name(PyObject *text, void *name);
/* The same, and None gives NULL. */
int to_optional_name(PyObject *text, void *name);
int to_uint64(PyObject *number, void *value);

/* After true, the payload needs its release. */
bool payload_borrow(PyObject *object, struct payload *payload);
void payload_release(struct payload *payload);

PyObject *from_payload(const void *data, size_t size, enum shmbus_format format);
/* For text of the library's, which may have been cut in the middle of a character. */
PyObject *from_text(const char *text, size_t size);
PyObject *from_message(const struct shmbus_message *message);
PyObject *from_grant(const struct shmbus_grant *grant);
/* An instance of a named tuple of shmbus.values, which takes over `fields`. */
PyObject *make_value(const char *type, PyObject *fields);

/* The exception for a result of the library's. `detail` is a gap's size or a handler's status. */
PyObject *make_error(int rc, const char *text, int64_t detail);
/* These three raise, and return NULL. */
PyObject *raise_error(int rc);
PyObject *raise_detailed(int rc, int64_t detail);
PyObject *raise_text(int rc, const char *text);

/* A result that stands for a Python exception which has been raised already. */
#define RAISED (-EOWNERDEAD)

/* From Python 3.12, the headers' Py_RETURN_NONE is wrong for a module that 3.11 may load. */
static inline PyObject *none(void)
{
	return Py_NewRef(Py_None);
}

static inline PyObject *none_or_error(int rc)
{
	return rc < 0 ? raise_error(rc) : none();
}

#endif
