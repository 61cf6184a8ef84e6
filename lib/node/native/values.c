#include "values.h"

/* The longest character, and the NUL. */
#define CUT_MARGIN 5

int fail_memory(void)
{
	shmbus_fail(-ENOMEM, "out of memory");
	return -ENOMEM;
}

int64_t get_integer(struct invocation *call, unsigned index)
{
	int64_t integer = 0;

	napi_get_value_int64(call->env, call->arguments[index], &integer);
	return integer;
}

bool get_boolean(struct invocation *call, unsigned index)
{
	bool truth = false;

	napi_get_value_bool(call->env, call->arguments[index], &truth);
	return truth;
}

void *get_context(struct invocation *call, unsigned index)
{
	return (void *)get_integer(call, index);
}

static bool get_bytes(struct invocation *call, unsigned index, struct shmbus_payload *bytes)
{
	return napi_get_typedarray_info(call->env, call->arguments[index], NULL, &bytes->size,
					(void **)&bytes->data, NULL, NULL) == napi_ok;
}

const char *get_name(struct invocation *call, unsigned index, struct name *name)
{
	struct shmbus_payload bytes;

	if (napi_get_value_string_utf8(call->env, call->arguments[index], name->text,
				       sizeof(name->text), NULL) == napi_ok)
		return name->text;
	if (!get_bytes(call, index, &bytes))
		return NULL;
	if (bytes.size >= sizeof(name->text))
		bytes.size = sizeof(name->text) - 1;
	*(char *)mempcpy(name->text, bytes.data, bytes.size) = '\0';
	return name->text;
}

int get_payload(struct invocation *call, unsigned index, struct shmbus_payload *payload)
{
	napi_value value = call->arguments[index];

	*payload = (struct shmbus_payload){ call->short_text, 0 };
	if (napi_get_value_string_utf8(call->env, value, call->short_text, sizeof(call->short_text),
				       &payload->size) != napi_ok) {
		get_bytes(call, index, payload);
	} else if (payload->size + CUT_MARGIN > sizeof(call->short_text)) {
		napi_get_value_string_utf8(call->env, value, NULL, 0, &payload->size);
		payload->data = call->long_text = malloc(payload->size + 1);
		if (!call->long_text)
			return fail_memory();
		napi_get_value_string_utf8(call->env, value, call->long_text, payload->size + 1,
					   NULL);
	}
	return 0;
}

napi_value make_number(napi_env env, double number)
{
	napi_value value;

	return napi_create_double(env, number, &value) ? NULL : value;
}

napi_value make_bigint(napi_env env, uint64_t number)
{
	napi_value value;

	return napi_create_bigint_uint64(env, number, &value) ? NULL : value;
}

napi_value make_boolean(napi_env env, bool truth)
{
	napi_value value;

	return napi_get_boolean(env, truth, &value) ? NULL : value;
}

napi_value make_string(napi_env env, const char *text)
{
	napi_value value;

	return napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &value) ? NULL : value;
}

static bool is_ascii(const unsigned char *bytes, size_t size)
{
	unsigned char all = 0;

	for (size_t i = 0; i < size; i++)
		all |= bytes[i];
	return all < 0x80;
}

napi_value make_payload(napi_env env, const void *data, size_t size, unsigned format)
{
	napi_value value;
	void *copy;

	if (format == SHMBUS_PLAIN && is_ascii(data, size))
		return napi_create_string_latin1(env, size ? data : "", size, &value) ? NULL
										      : value;
	if (napi_create_arraybuffer(env, size, &copy, &value))
		return NULL;
	if (size)
		memcpy(copy, data, size);
	return value;
}

napi_value make_name(napi_env env, const char *name)
{
	return name ? make_payload(env, name, strlen(name), SHMBUS_PLAIN) : NULL;
}

napi_value make_error(napi_env env, int rc)
{
	napi_value error;

	if (napi_create_error(env, make_string(env, strerrorname_np(-rc)),
			      make_string(env, shmbus_last_error()), &error))
		return NULL;
	napi_set_named_property(env, error, "errno", make_number(env, rc));
	return error;
}

struct list list_start(napi_env env)
{
	struct list list = { .env = env };

	napi_create_array(env, &list.array);
	return list;
}

void list_add(struct list *list, napi_value item)
{
	napi_set_element(list->env, list->array, list->length++, item);
}

napi_value make_array(napi_env env, const napi_value *items, size_t count)
{
	struct list list = list_start(env);

	for (size_t i = 0; i < count; i++)
		list_add(&list, items[i]);
	return list.array;
}

napi_value make_leader(napi_env env, const struct shmbus_leader *leader)
{
	if (!leader->token)
		return NULL;
	return MAKE_TUPLE(env, make_bigint(env, leader->token), make_bigint(env, leader->client),
			  make_number(env, leader->pid),
			  make_payload(env, leader->value, leader->size, SHMBUS_PLAIN));
}

napi_value unless_failed(struct invocation *call, int rc, napi_value result)
{
	if (rc >= 0)
		return result;
	napi_throw(call->env, make_error(call->env, rc));
	return NULL;
}
