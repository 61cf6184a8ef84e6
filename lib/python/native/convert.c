#include "convert.h"

static PyObject *values, *clone_type, *message_type, *grant_type, *error_from_code;
static PyObject *previous_names[SHMBUS_PREVIOUS_STOLEN + 1];

int convert_set_up(void)
{
	PyObject *errors = PyImport_ImportModule("shmbus.errors");

	error_from_code = errors ? PyObject_GetAttrString(errors, "from_code") : NULL;
	Py_XDECREF(errors);
	values = error_from_code ? PyImport_ImportModule("shmbus.values") : NULL;
	clone_type = values ? PyObject_GetAttrString(values, "Clone") : NULL;
	message_type = clone_type ? PyObject_GetAttrString(values, "Message") : NULL;
	grant_type = message_type ? PyObject_GetAttrString(values, "Grant") : NULL;
	for (int i = 0; i <= SHMBUS_PREVIOUS_STOLEN && !PyErr_Occurred(); i++)
		previous_names[i] = PyUnicode_InternFromString(shmbus_previous_name(i));
	return PyErr_Occurred() ? -1 : 0;
}

int to_timeout(PyObject *seconds, void *nanoseconds)
{
	double span = seconds == Py_None ? INFINITY : PyFloat_AsDouble(seconds) * SECOND;

	if (span >= 0) {
		*(int64_t *)nanoseconds =
			span < (double)SHMBUS_FOREVER ? (int64_t)ceil(span) : SHMBUS_FOREVER;
		return true;
	}
	if (!PyErr_Occurred())
		raise_text(-EINVAL, "a time must be 0 or more seconds, or None for no limit");
	return false;
}

static bool refuse_type(const char *rule, PyObject *object)
{
	PyObject *type = PyType_GetName(Py_TYPE(object));

	if (type)
		PyErr_Format(PyExc_TypeError, "%s, not %U", rule, type);
	Py_XDECREF(type);
	return false;
}

int to_name(PyObject *text, void *name)
{
	const char *utf8;
	Py_ssize_t size;

	if (!PyUnicode_Check(text))
		return refuse_type("a name or key must be str", text);
	utf8 = PyUnicode_AsUTF8AndSize(text, &size);
	if (!utf8)
		return false;
	if (strlen(utf8) != (size_t)size) {
		raise_text(-EINVAL, "a name or key cannot contain a NUL character");
		return false;
	}
	*(const char **)name = utf8;
	return true;
}

int to_optional_name(PyObject *text, void *name)
{
	*(const char **)name = NULL;
	return text == Py_None || to_name(text, name);
}

int to_uint64(PyObject *number, void *value)
{
	*(uint64_t *)value = PyLong_AsUnsignedLongLong(number);
	return !PyErr_Occurred();
}

bool payload_borrow(PyObject *object, struct payload *payload)
{
	Py_ssize_t size = 0;

	payload->view.obj = NULL;
	if (PyUnicode_Check(object)) {
		payload->data = PyUnicode_AsUTF8AndSize(object, &size);
		payload->size = (size_t)size;
		payload->format = SHMBUS_PLAIN;
		return payload->data;
	}
	if (!PyObject_CheckBuffer(object))
		return refuse_type("data must be str or bytes-like", object);
	if (PyObject_GetBuffer(object, &payload->view, PyBUF_SIMPLE) < 0)
		return false;
	payload->data = payload->view.buf;
	payload->size = (size_t)payload->view.len;
	payload->format = (PyObject *)Py_TYPE(object) == clone_type ? SHMBUS_CLONE : SHMBUS_BINARY;
	return true;
}

void payload_release(struct payload *payload)
{
	PyBuffer_Release(&payload->view);
}

PyObject *from_payload(const void *data, size_t size, enum shmbus_format format)
{
	if (format == SHMBUS_PLAIN) {
		PyObject *text = PyUnicode_DecodeUTF8(data, (Py_ssize_t)size, NULL);

		if (text || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError))
			return text;
		PyErr_Clear();
	}
	if (format == SHMBUS_CLONE)
		return PyObject_CallFunction(clone_type, "y#", data, (Py_ssize_t)size);
	return PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
}

PyObject *from_text(const char *text, size_t size)
{
	return PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "backslashreplace");
}

/* A named tuple, without the cost of its __new__(), which is in Python. It takes over `fields`. */
static PyObject *fill_tuple(PyObject *type, PyObject **fields, Py_ssize_t count)
{
	PyObject *tuple =
		PyErr_Occurred() ? NULL : PyType_GenericAlloc((PyTypeObject *)type, count);

	for (Py_ssize_t i = 0; i < count; i++) {
		if (tuple)
			PyTuple_SetItem(tuple, i, fields[i]);
		else
			Py_XDECREF(fields[i]);
	}
	return tuple;
}

PyObject *from_message(const struct shmbus_message *message)
{
	PyObject *fields[] = { from_payload(message->data, message->size, message->format),
			       PyLong_FromUnsignedLongLong(message->sender),
			       PyLong_FromUnsignedLongLong(message->sequence) };

	return fill_tuple(message_type, fields, 3);
}

PyObject *from_grant(const struct shmbus_grant *grant)
{
	PyObject *fields[] = { PyLong_FromUnsignedLongLong(grant->token),
			       Py_NewRef(previous_names[grant->previous]) };

	return fill_tuple(grant_type, fields, 2);
}

PyObject *make_value(const char *type, PyObject *fields)
{
	return fields ? PyObject_CallMethod(values, type, "N", fields) : NULL;
}

PyObject *make_error(int rc, const char *text, int64_t detail)
{
	return PyObject_CallFunction(error_from_code, "iNL", -rc, from_text(text, strlen(text)),
				     (long long)detail);
}

static PyObject *raise_object(PyObject *error)
{
	if (error)
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_XDECREF(error);
	return NULL;
}

PyObject *raise_detailed(int rc, int64_t detail)
{
	return rc == RAISED ? NULL : raise_object(make_error(rc, shmbus_last_error(), detail));
}

PyObject *raise_error(int rc)
{
	return raise_detailed(rc, 0);
}

PyObject *raise_text(int rc, const char *text)
{
	return raise_object(make_error(rc, text, 0));
}
