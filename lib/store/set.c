/* The calls that write users' values. */
#include "store/store.h"

static int write_if(struct shmbus_store *store, struct write write,
		    const struct shmbus_condition *condition, int64_t timeout, uint64_t *version)
{
	int rc = condition ? options_copy(&write.condition, sizeof(write.condition), condition) : 0;

	if (rc < 0)
		return rc;
	if (write.condition.flags & ~SHMBUS_IF_VERSION || write.condition.reserved)
		return fail(-EINVAL, "unknown condition flags in %#x",
			    write.condition.flags | write.condition.reserved);
	/* Either would otherwise be ignored, and the write made regardless. */
	if ((write.condition.version && !write.condition.flags) ||
	    (write.condition.intention && !write.condition.epoch))
		return fail_literal(-EINVAL, "a condition's version needs SHMBUS_IF_VERSION, and "
					     "its intention an epoch");
	if (write.value.size > SHMBUS_STORE_VALUE_MAX)
		return fail(-EMSGSIZE, "the value is larger than the limit of 1 MiB (%zu bytes)",
			    SHMBUS_STORE_VALUE_MAX);
	if (write.value.size && !write.value.data)
		return fail_null("the value");
	if (!write.value.size)
		write.value.data = "";
	return store_write(store, &write, timeout, version);
}

int shmbus_store_set(struct shmbus_store *store, const char *key, const void *data, size_t size,
		     const struct shmbus_condition *condition, int64_t timeout_ns,
		     uint64_t *version)
{
	struct write write = { .kind = CHANGE_SET, .key = key, .value = { data, size } };

	return HANDLE_CALL(store, timeout_ns,
			   write_if(store, write, condition, timeout_ns, version));
}

int shmbus_store_delete(struct shmbus_store *store, const char *key,
			const struct shmbus_condition *condition, int64_t timeout_ns)
{
	struct write write = { .kind = CHANGE_DELETE, .key = key };

	return HANDLE_CALL(store, timeout_ns, write_if(store, write, condition, timeout_ns, NULL));
}

int shmbus_store_clear(struct shmbus_store *store, int64_t timeout_ns)
{
	struct write write = { .kind = CHANGE_CLEAR, .key = "" };

	return HANDLE_CALL(store, timeout_ns, write_if(store, write, NULL, timeout_ns, NULL));
}
