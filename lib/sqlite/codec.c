#include "sqlite/codec.h"

#include <stdlib.h>

#define NUMBER_SIZE (1 + sizeof(int64_t))

void encode_bytes(struct encoder *encoder, const void *bytes, size_t size)
{
	if (!encoder->error && size > SHMBUS_MESSAGE_MAX - encoder->size)
		encoder->error = -EMSGSIZE;
	if (!encoder->error && encoder->size + size > encoder->capacity) {
		size_t capacity = 2 * encoder->size + size + 256;
		char *grown = realloc(encoder->data, capacity);

		if (grown)
			*encoder = (struct encoder){ grown, encoder->size, capacity, 0 };
		else
			encoder->error = -ENOMEM;
	}
	if (encoder->error || !size)
		return;
	memcpy(encoder->data + encoder->size, bytes, size);
	encoder->size += size;
}

void encode(struct encoder *encoder, struct shmbus_value value)
{
	encode_bytes(encoder, &(uint8_t){ value.type }, 1);
	if (value.type == SHMBUS_INTEGER || value.type == SHMBUS_REAL) {
		encode_bytes(encoder, &value.integer, sizeof(value.integer));
	} else if (value.type != SHMBUS_NULL) {
		encode_bytes(encoder, &(uint32_t){ (uint32_t)value.size }, sizeof(uint32_t));
		encode_bytes(encoder, value.blob, value.size);
		encode_bytes(encoder, "", 1);
	}
}

void encoder_patch(struct encoder *encoder, size_t offset, unsigned field, int64_t integer)
{
	if (offset + (field + 1) * NUMBER_SIZE <= encoder->size)
		memcpy(encoder->data + offset + field * NUMBER_SIZE + 1, &integer, sizeof(integer));
}

int encoder_result(const struct encoder *encoder, const char *what)
{
	if (encoder->error == -EMSGSIZE)
		return fail(-EMSGSIZE, "%s would be larger than the limit of 16 MiB", what);
	return encoder->error ? fail_no_memory() : 0;
}

/* The bytes that it took, or 0 if they are no value. */
static size_t decode_value(const char *data, size_t left, struct shmbus_value *value)
{
	uint32_t size;

	*value = (struct shmbus_value){ .type = (uint8_t)*data };
	if (value->type == SHMBUS_NULL)
		return 1;
	if (value->type <= SHMBUS_REAL && left >= NUMBER_SIZE) {
		memcpy(&value->integer, data + 1, sizeof(value->integer));
		return NUMBER_SIZE;
	}
	if (value->type <= SHMBUS_REAL || value->type > SHMBUS_BLOB || left < 2 + sizeof(size))
		return 0;
	memcpy(&size, data + 1, sizeof(size));
	value->size = size;
	value->text = data + 1 + sizeof(size);
	return size <= left - 2 - sizeof(size) && !value->text[size] ? 2 + sizeof(size) + size : 0;
}

int decode(const void *data, size_t size, struct values *values)
{
	size_t version;

	values->count = 0;
	for (size_t at = 0, taken; at < size; at += taken) {
		if (values->count == values->capacity) {
			size_t capacity = 2 * values->count + 16;
			struct shmbus_value *grown =
				reallocarray(values->items, capacity, sizeof(*grown));

			if (!grown)
				return fail_no_memory();
			*values = (struct values){ grown, values->count, capacity };
		}
		taken = decode_value((const char *)data + at, size - at,
				     &values->items[values->count++]);
		if (!taken)
			return fail(-EPROTO, "the message is not in the database's format");
	}
	if (!values_number(values, FIELD_VERSION, FORMAT_VERSION, &version) || !version)
		return fail(-EPROTO, "the message is not in format version %d", FORMAT_VERSION);
	return 0;
}

bool values_number(const struct values *values, size_t index, size_t max, size_t *number)
{
	if (index >= values->count || values->items[index].type != SHMBUS_INTEGER)
		return false;
	*number = (size_t)values->items[index].integer;
	return *number <= max;
}
