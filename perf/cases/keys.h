/* Keys such as "user:1234:profile", in an order that comes round again. */
#ifndef PERF_KEYS_H
#define PERF_KEYS_H

#include <stddef.h>
#include <stdint.h>

struct key {
	char text[27];
	uint8_t size;
	/* What its value starts with. */
	uint32_t number;
};

struct keys {
	struct key *all;
	unsigned count;
	unsigned next;
};

/* The caller frees `all`. */
struct keys keys_make(unsigned count);

static inline const struct key *keys_next(struct keys *keys)
{
	if (keys->next == keys->count)
		keys->next = 0;
	return &keys->all[keys->next++];
}

/* Once values have been stored in the first order, so that they are not read as they lie. */
void keys_shuffle(struct keys *keys);

#endif
