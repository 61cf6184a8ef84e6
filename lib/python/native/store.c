/* Store. */
#include "types.h"
#include "wait.h"

struct store {
	struct handle handle;
	/* Its values are str, and not bytes. */
	int is_text;
};

struct write {
	const char *key;
	/* NULL to delete. */
	const struct payload *value;
	struct shmbus_condition condition;
};

struct listing {
	struct store *store;
	PyObject *items;
};

static int open_store(struct handle *handle, struct shmbus *bus)
{
	struct shmbus_store_options options = { .size = sizeof(options), .flags = handle->flags };

	return shmbus_store_open(bus, &options, (struct shmbus_store **)&handle->opened);
}

static void close_store(struct handle *handle, void *opened)
{
	shmbus_store_close(opened);
}

static void cancel(struct handle *handle)
{
	shmbus_store_cancel(handle->opened);
}

static const struct handle_kind kind = { .open = open_store,
					 .close = close_store,
					 .cancel = cancel };

static PyObject *new_store(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	struct store *store;
	unsigned flags;
	PyObject *bus;
	int is_text;

	if (!PyArg_ParseTuple(arguments, "O!pI", bus_type, &bus, &is_text, &flags))
		return NULL;
	store = handle_new(type, &kind, bus, arguments);
	if (!store)
		return NULL;
	store->handle.flags = flags;
	store->is_text = is_text;
	return handle_start(&store->handle);
}

/* Other languages can store any bytes, which must not make the whole store unreadable. */
static PyObject *decode(const void *data, size_t size, bool is_text)
{
	if (!data)
		return none();
	return is_text ? PyUnicode_DecodeUTF8(data, (Py_ssize_t)size, "surrogateescape")
		       : PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
}

static PyObject *decode_key(const char *key)
{
	return decode(key, key ? strlen(key) : 0, true);
}

/* The inverse of decode_key(), as bytes. */
static PyObject *encode_key(PyObject *key)
{
	PyObject *bytes;

	if (!PyUnicode_Check(key))
		return PyErr_Format(PyExc_TypeError, "a key must be str, not %R", key);
	bytes = PyUnicode_AsEncodedString(key, NULL, "surrogateescape");
	if (!bytes || strlen(PyBytes_AsString(bytes)) == (size_t)PyBytes_Size(bytes))
		return bytes;
	Py_DECREF(bytes);
	return raise_text(-EINVAL, "a key cannot contain a NUL character");
}

static PyObject *look_up(struct store *store, const char *key)
{
	struct shmbus_item item;
	int rc = shmbus_store_get(store->handle.opened, key, &item);

	if (rc == -ENOENT)
		item = (struct shmbus_item){};
	else if (rc < 0)
		return raise_error(rc);
	return Py_BuildValue("NK", decode(item.data, item.size, store->is_text),
			     (unsigned long long)item.version);
}

static PyObject *get(PyObject *self, PyObject *argument)
{
	struct store *store = (struct store *)self;
	PyObject *key = encode_key(argument), *result = NULL;

	if (key && turn_begin(&store->handle, SHMBUS_FOREVER))
		result = turn_return(&store->handle, look_up(store, PyBytes_AsString(key)));
	Py_XDECREF(key);
	return result;
}

static int try_write(struct handle *handle, void *arguments, int64_t timeout)
{
	const struct write *write = arguments;

	if (!write->value)
		return shmbus_store_delete(handle->opened, write->key, &write->condition, timeout);
	return shmbus_store_set(handle->opened, write->key, write->value->data, write->value->size,
				&write->condition, timeout, NULL);
}

static PyObject *write_value(PyObject *self, PyObject *arguments)
{
	struct write write = { .condition.size = sizeof(write.condition) };
	PyObject *key, *value, *version, *result = NULL;
	struct payload payload = {};
	int64_t timeout;

	if (!PyArg_ParseTuple(arguments, "OOOO&", &key, &value, &version, to_timeout, &timeout) ||
	    (version != Py_None && !to_uint64(version, &write.condition.version)) ||
	    (value != Py_None && !payload_borrow(value, &payload)))
		return NULL;
	write.condition.flags = version == Py_None ? 0 : SHMBUS_IF_VERSION;
	write.value = value == Py_None ? NULL : &payload;
	key = encode_key(key);
	if (key) {
		write.key = PyBytes_AsString(key);
		result = wait_for_room((struct handle *)self, try_write, &write, timeout);
		Py_DECREF(key);
	}
	payload_release(&payload);
	return result;
}

static int try_clear(struct handle *handle, void *unused, int64_t timeout)
{
	return shmbus_store_clear(handle->opened, timeout);
}

static PyObject *clear(PyObject *self, PyObject *seconds)
{
	int64_t timeout;

	if (!to_timeout(seconds, &timeout))
		return NULL;
	return wait_for_room((struct handle *)self, try_clear, NULL, timeout);
}

static void add_item(void *context, const struct shmbus_item *item)
{
	struct listing *listing = context;
	PyObject *key = listing->items ? decode_key(item->key) : NULL;
	PyObject *value = key ? decode(item->data, item->size, listing->store->is_text) : NULL;

	if (!value || PyDict_SetItem(listing->items, key, value) < 0)
		Py_CLEAR(listing->items);
	Py_XDECREF(key);
	Py_XDECREF(value);
}

static PyObject *snapshot(PyObject *self, PyObject *unused)
{
	struct handle *handle = (struct handle *)self;
	struct listing listing = { (struct store *)self, PyDict_New() };
	int rc = RAISED;

	if (listing.items && turn_begin(handle, SHMBUS_FOREVER)) {
		rc = handle->flags & SHMBUS_CHANGES
			     ? shmbus_store_snapshot(handle->opened, add_item, &listing)
			     : shmbus_store_list(handle->opened, add_item, &listing);
		turn_end(handle);
	}
	if (rc == 0 || !listing.items)
		return listing.items;
	Py_DECREF(listing.items);
	return raise_error(rc);
}

static void note_keys(void *keys, const struct shmbus_store_info *store)
{
	*(uint64_t *)keys = store->keys;
}

static PyObject *count(PyObject *self, PyObject *unused)
{
	struct handle *handle = (struct handle *)self;
	uint64_t keys = 0;
	int rc = handle_prepare(handle) ? shmbus_store_query(handle->bus->opened, note_keys, &keys)
					: RAISED;

	return rc < 0 ? raise_error(rc) : PyLong_FromUnsignedLongLong(keys);
}

static int try_receive(struct handle *handle, void *change, int64_t timeout)
{
	return shmbus_store_receive(handle->opened, change, timeout);
}

static PyObject *from_change(const struct shmbus_change *change, bool is_text)
{
	return make_value(
		"Change",
		Py_BuildValue("NNNKK", decode_key(change->key),
			      decode(change->old_value.data, change->old_value.size, is_text),
			      decode(change->new_value.data, change->new_value.size, is_text),
			      (unsigned long long)change->version,
			      (unsigned long long)change->writer));
}

static PyObject *receive(PyObject *self, PyObject *seconds)
{
	struct store *store = (struct store *)self;
	struct shmbus_change change = {};
	int64_t timeout;
	int rc;

	if (!to_timeout(seconds, &timeout))
		return NULL;
	rc = wait_in_slices(&store->handle, try_receive, &change, timeout, GIVE_WAY);
	if (rc == RAISED)
		return NULL;
	return turn_return(&store->handle, rc < 0 ? raise_detailed(rc, (int64_t)change.lost)
						  : from_change(&change, store->is_text));
}

static PyObject *watch(PyObject *self, PyObject *context)
{
	struct handle *handle = (struct handle *)self;

	if (!handle_prepare(handle))
		return NULL;
	return none_or_error(shmbus_store_watch(handle->opened, PyLong_AsVoidPtr(context)));
}

static PyMethodDef methods[] = {
	{ "get", get, METH_O, NULL },
	{ "write", write_value, METH_VARARGS, NULL },
	{ "clear", clear, METH_O, NULL },
	{ "snapshot", snapshot, METH_NOARGS, NULL },
	{ "count", count, METH_NOARGS, NULL },
	{ "receive", receive, METH_O, NULL },
	{ "watch", watch, METH_O, NULL },
	{ "close", handle_close, METH_NOARGS, NULL },
	{},
};

PyType_Spec store_spec = HANDLE_SPEC("Store", struct store, new_store, methods);
