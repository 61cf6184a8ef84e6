/* Cache and Load. None of their calls waits, so they keep the GIL and need no turn. */
#include "handle.h"
#include "types.h"

struct cache {
	struct handle handle;
	struct shmbus_cache_options options;
	struct shmbus_buffer found;
};

struct load {
	PyObject ob_base;
	struct handle *cache;
	/* NULL once it has ended. Until then it pins the cache. */
	struct shmbus_load *begun;
	unsigned generation;
};

typedef int subject_fn(struct shmbus_cache *cache, enum shmbus_scope scope, const void *subject,
		       size_t size);

static int open_cache(struct handle *handle, struct shmbus *bus)
{
	return shmbus_cache_open(bus, handle->name, &((struct cache *)handle)->options,
				 (struct shmbus_cache **)&handle->opened);
}

static void close_cache(struct handle *handle, void *opened)
{
	struct cache *cache = (struct cache *)handle;

	shmbus_cache_close(opened);
	free(cache->found.data);
	cache->found = (struct shmbus_buffer){};
}

static const struct handle_kind kind = { .open = open_cache, .close = close_cache };

static PyObject *new_cache(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	struct shmbus_cache_options options = { .size = sizeof(options) };
	struct cache *cache;
	const char *name;
	PyObject *bus;

	if (!PyArg_ParseTuple(arguments, "O!O&IO&O&", bus_type, &bus, to_name, &name,
			      &options.flags, to_uint64, &options.max_bytes, to_timeout,
			      &options.expiry_ns))
		return NULL;
	/* The library would take either for its default. */
	if (!options.max_bytes || !options.expiry_ns)
		return raise_text(-EINVAL, "a cache's max_bytes and expiry must be positive");
	cache = handle_new(type, &kind, bus, arguments);
	if (!cache)
		return NULL;
	cache->handle.name = name;
	cache->options = options;
	return handle_start(&cache->handle);
}

static PyObject *get(PyObject *self, PyObject *argument)
{
	struct cache *cache = (struct cache *)self;
	Py_ssize_t size;
	char *key;
	int rc;

	if (PyBytes_AsStringAndSize(argument, &key, &size) < 0 || !handle_prepare(&cache->handle))
		return NULL;
	rc = shmbus_cache_get(cache->handle.opened, key, (size_t)size, NULL, NULL, &cache->found);
	if (rc < 0)
		return none_or_error(rc == -ENOENT ? 0 : rc);
	return PyBytes_FromStringAndSize(cache->found.data, (Py_ssize_t)cache->found.size);
}

static PyObject *begin_load(PyObject *self, PyObject *argument)
{
	struct handle *cache = (struct handle *)self;
	struct load *load;
	Py_ssize_t size;
	char *key;
	int rc;

	if (PyBytes_AsStringAndSize(argument, &key, &size) < 0 || !handle_prepare(cache))
		return NULL;
	load = (struct load *)PyType_GenericAlloc(load_type, 0);
	if (!load)
		return NULL;
	rc = shmbus_load_begin(cache->opened, key, (size_t)size, &load->begun);
	if (rc < 0) {
		Py_DECREF((PyObject *)load);
		return raise_error(rc);
	}
	load->cache = (struct handle *)Py_NewRef(self);
	load->generation = forks;
	cache->pins++;
	return (PyObject *)load;
}

static PyObject *act(PyObject *self, PyObject *arguments, subject_fn *action)
{
	struct handle *cache = (struct handle *)self;
	const char *subject;
	Py_ssize_t size;
	int scope;

	if (!PyArg_ParseTuple(arguments, "iy#", &scope, &subject, &size) || !handle_prepare(cache))
		return NULL;
	return none_or_error(action(cache->opened, scope, subject, (size_t)size));
}

static PyObject *invalidate(PyObject *self, PyObject *arguments)
{
	return act(self, arguments, shmbus_cache_invalidate);
}

static PyObject *begin(PyObject *self, PyObject *arguments)
{
	return act(self, arguments, shmbus_cache_begin);
}

static PyObject *end(PyObject *self, PyObject *arguments)
{
	return act(self, arguments, shmbus_cache_end);
}

static PyObject *count(PyObject *self, PyObject *unused)
{
	struct handle *cache = (struct handle *)self;
	struct shmbus_cache_counters counters = {};
	int rc = handle_prepare(cache) ? shmbus_cache_count(cache->opened, &counters) : RAISED;

	if (rc < 0)
		return raise_error(rc);
	return make_value("CacheCounters",
			  Py_BuildValue("kkkkkkk", counters.hits, counters.misses,
					counters.discards, counters.flushes, counters.evictions,
					counters.values, counters.bytes));
}

static PyMethodDef cache_methods[] = {
	{ "get", get, METH_O, NULL },
	{ "begin_load", begin_load, METH_O, NULL },
	{ "invalidate", invalidate, METH_VARARGS, NULL },
	{ "begin", begin, METH_VARARGS, NULL },
	{ "end", end, METH_VARARGS, NULL },
	{ "count", count, METH_NOARGS, NULL },
	{ "close", handle_close, METH_NOARGS, NULL },
	{},
};

PyType_Spec cache_spec = HANDLE_SPEC("Cache", struct cache, new_cache, cache_methods);

/* A load that came through a fork belongs to a cache that the child may have closed. */
static struct shmbus_load *in_progress(const struct load *load)
{
	return load->generation == forks ? load->begun : NULL;
}

static PyObject *add(PyObject *self, PyObject *argument,
		     int (*action)(struct shmbus_load *, const void *, size_t))
{
	struct shmbus_load *begun = in_progress((struct load *)self);
	Py_ssize_t size;
	char *data;

	if (PyBytes_AsStringAndSize(argument, &data, &size) < 0)
		return NULL;
	return none_or_error(begun ? action(begun, data, (size_t)size) : 0);
}

static PyObject *set_value(PyObject *self, PyObject *value)
{
	return add(self, value, shmbus_load_set);
}

static PyObject *add_tag(PyObject *self, PyObject *tag)
{
	return add(self, tag, shmbus_load_tag);
}

static PyObject *end_load(PyObject *self, PyObject *unused)
{
	struct load *load = (struct load *)self;

	if (in_progress(load)) {
		shmbus_load_end(load->begun);
		handle_unpin(load->cache);
	}
	load->begun = NULL;
	return none();
}

static void dealloc_load(PyObject *self)
{
	Py_DECREF(end_load(self, NULL));
	Py_XDECREF((PyObject *)((struct load *)self)->cache);
	free_instance(self);
}

static PyMethodDef load_methods[] = {
	{ "set", set_value, METH_O, NULL },
	{ "tag", add_tag, METH_O, NULL },
	{ "end", end_load, METH_NOARGS, NULL },
	{},
};

PyType_Spec load_spec = TYPE_SPEC("Load", struct load, { Py_tp_dealloc, dealloc_load },
				  { Py_tp_methods, load_methods });
