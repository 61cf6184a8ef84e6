/* shmbus._native: its types and constants. */
#include "callback.h"
#include "handle.h"
#include "types.h"

PyTypeObject *bus_type, *load_type, *lock_handle_type, *request_type;

static const struct {
	PyType_Spec *spec;
	PyTypeObject **type;
} types[] = {
	{ &bus_spec, &bus_type },
	{ &cache_spec, NULL },
	{ &caller_spec, NULL },
	{ &channel_spec, NULL },
	{ &follower_spec, NULL },
	{ &load_spec, &load_type },
	{ &lock_handle_spec, &lock_handle_type },
	{ &request_spec, &request_type },
	{ &server_spec, NULL },
	{ &store_spec, NULL },
	{ &thread_lock_spec, NULL },
};

#define CONSTANT(name) #name, SHMBUS_##name

static const struct {
	const char *name;
	long value;
} constants[] = {
	{ CONSTANT(EXISTING) },
	{ CONSTANT(POST_ONLY) },
	{ CONSTANT(LOSSY) },
	{ CONSTANT(OVERRUN) },
	{ CONSTANT(EXCLUSIVE) },
	{ CONSTANT(SHARED) },
	{ CONSTANT(STEAL) },
	{ CONSTANT(CHANGES) },
	{ CONSTANT(INVALIDATE_ONLY) },
	{ CONSTANT(KEY) },
	{ CONSTANT(TAG) },
	{ CONSTANT(EVERYTHING) },
	{ CONSTANT(EVENT_SERVER_OPEN) },
	{ CONSTANT(EVENT_REQUEST) },
	{ CONSTANT(EVENT_SERVER_CLOSE) },
	{ CONSTANT(EVENT_SERVER_DONE) },
};

static PyObject *count_forks(PyObject *module, PyObject *unused)
{
	return PyLong_FromUnsignedLong(forks);
}

static PyObject *destroy(PyObject *module, PyObject *argument)
{
	PyThreadState *thread;
	const char *name;
	int rc;

	if (!to_optional_name(argument, &name))
		return NULL;
	thread = PyEval_SaveThread();
	rc = shmbus_destroy(name);
	PyEval_RestoreThread(thread);
	return none_or_error(rc);
}

static PyMethodDef functions[] = {
	{ "destroy", destroy, METH_O, NULL },
	{ "forks", count_forks, METH_NOARGS, NULL },
	{ "end_callbacks", callback_end_all, METH_NOARGS, NULL },
	{},
};

static int fill(PyObject *module)
{
	for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++) {
		PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(types[i].spec);

		if (!type || PyModule_AddType(module, type) < 0)
			return -1;
		if (types[i].type)
			*types[i].type = type;
	}
	for (size_t i = 0; i < sizeof(constants) / sizeof(*constants); i++)
		if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
			return -1;
	return PyModule_AddStringConstant(module, "VERSION", SHMBUS_VERSION);
}

/* NOLINTNEXTLINE(misc-use-internal-linkage): Python looks it up by name. */
PyMODINIT_FUNC PyInit__native(void)
{
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "shmbus._native",
					  .m_size = -1, .m_methods = functions };
	PyObject *module = PyModule_Create(&definition);

	if (module && (convert_set_up() < 0 || handle_set_up() < 0 || fill(module) < 0))
		Py_CLEAR(module);
	return module;
}
