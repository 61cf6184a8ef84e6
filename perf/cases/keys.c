#include "keys.h"

#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

struct keys keys_make(unsigned count)
{
	struct keys keys = { calloc(count, sizeof(struct key)), count, 0 };

	require(keys.all, "out of memory");
	for (unsigned i = 0; i < count; i++) {
		keys.all[i].size = (uint8_t)snprintf(keys.all[i].text, sizeof(keys.all[i].text),
						     "user:%u:profile", i);
		keys.all[i].number = i;
	}
	return keys;
}

void keys_shuffle(struct keys *keys)
{
	unsigned short state[3] = { 1 };

	for (unsigned left = keys->count; left > 1; left--) {
		struct key *chosen = &keys->all[(unsigned)nrand48(state) % left], swapped = *chosen;

		*chosen = keys->all[left - 1];
		keys->all[left - 1] = swapped;
	}
}
