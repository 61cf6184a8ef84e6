/* The module's types. _native.pyi describes them. */
#ifndef NATIVE_TYPES_H
#define NATIVE_TYPES_H

#include "convert.h"

extern PyType_Spec bus_spec, cache_spec, caller_spec, channel_spec, follower_spec, load_spec,
	lock_handle_spec, request_spec, server_spec, store_spec, thread_lock_spec;
extern PyTypeObject *bus_type, *load_type, *lock_handle_type, *request_type;

#define TYPE_SPEC(type_name, structure, ...)                                                       \
	{                                                                                          \
		.name = "shmbus._native." type_name,                                               \
		.basicsize = sizeof(structure),                                                    \
		.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,                            \
		.slots = (PyType_Slot[]){ __VA_ARGS__, {} },                                       \
	}

#define HANDLE_SPEC(type_name, structure, constructor, methods)                                    \
	TYPE_SPEC(type_name, structure, { Py_tp_new, constructor },                                \
		  { Py_tp_dealloc, handle_dealloc }, { Py_tp_methods, methods })

/* The last step of a destructor. */
static inline void free_instance(PyObject *self)
{
	PyObject *type = (PyObject *)Py_TYPE(self);

	PyObject_Free(self);
	Py_DECREF(type);
}

/* What one type's file offers to the others. */
PyObject *bus_take_events(PyObject *self, PyObject *unused);
PyObject *from_leader(const struct shmbus_leader *leader);
/* What a call gave: its data, or else its exception, which is not raised. */
PyObject *from_reply(int rc, const struct shmbus_reply *reply);
/* It sees to it that the request is answered, even if this fails. */
PyObject *from_request(struct shmbus_request *request);

#endif
