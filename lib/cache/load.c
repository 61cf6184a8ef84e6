/* What a load function calls. */
#include "cache/cache.h"

#include <stdlib.h>

static int conclude(struct shmbus_load *load, int rc)
{
	if (load && !load->error)
		load->error = rc;
	return rc;
}

int shmbus_load_set(struct shmbus_load *load, const void *data, size_t size)
{
	if (!load || (size && !data))
		return conclude(load, fail_null("the load or its value"));
	return conclude(load, buffer_set(load->value, size ? data : "", size));
}

int shmbus_load_tag(struct shmbus_load *load, const void *tag, size_t size)
{
	if (!load || (size && !tag))
		return conclude(load, fail_null("the load or its tag"));
	if (load->draft.tag_count == load->tag_capacity) {
		uint32_t capacity = 2 * load->tag_capacity + 3;
		uint64_t *grown = reallocarray(load->draft.tags, capacity, sizeof(*grown));

		if (!grown)
			return conclude(load, fail_no_memory());
		load->draft.tags = grown;
		load->tag_capacity = capacity;
	}
	load->draft.tags[load->draft.tag_count++] = subject_of(SUBJECT_TAG, tag, size);
	return 0;
}

int shmbus_load_expire(struct shmbus_load *load, int64_t expiry_ns)
{
	if (!load || expiry_ns < 0)
		return conclude(
			load, fail_literal(-EINVAL, "the load is NULL, or its expiry is negative"));
	load->expiry = expiry_ns;
	return 0;
}
