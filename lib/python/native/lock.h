/* LockHandle's constructor and methods, for Lock. */
#ifndef NATIVE_LOCK_H
#define NATIVE_LOCK_H

#include "convert.h"

PyObject *lock_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords);
PyObject *lock_acquire(PyObject *self, PyObject *arguments);
PyObject *lock_release(PyObject *self, PyObject *arguments);

#endif
