#include "pattern.h"

#include <string.h>

static uint64_t pattern_word(uint64_t number, size_t offset)
{
	return number + (number + 1) * offset * UINT64_C(0x9e3779b97f4a7c15);
}

void fill_pattern(void *data, size_t size, uint64_t number)
{
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		uint64_t value = pattern_word(number, offset);

		if (size - offset >= sizeof(value))
			memcpy((char *)data + offset, &value, sizeof(value));
		else
			memcpy((char *)data + offset, &value, size - offset);
	}
}

bool has_pattern(const void *data, size_t size, uint64_t number)
{
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		uint64_t value = pattern_word(number, offset);

		if (size - offset >= sizeof(value)
			    ? *(const uint64_t *)((const char *)data + offset) != value
			    : memcmp((const char *)data + offset, &value, size - offset) != 0)
			return false;
	}
	return true;
}
