/*
 * A bus's shared values, which last as long as it does, and epochs. Keys are names: C strings of 0
 * to SHMBUS_NAME_MAX bytes. <shmbus.h> has the rules that all calls share.
 */
#ifndef SHMBUS_STORE_H
#define SHMBUS_STORE_H

#include <shmbus/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHMBUS_STORE_VALUE_MAX ((size_t)1024 * 1024)
#define SHMBUS_STORE_KEYS_MAX 1048576
/* For the bytes of all keys and values together. */
#define SHMBUS_STORE_QUOTA ((size_t)256 * 1024 * 1024)

struct shmbus_store;

/* The handle gets each later change by another handle. Like a channel's listener, it holds writers
 * back if it does not read them, unless it is also SHMBUS_LOSSY. */
#define SHMBUS_CHANGES 0x8u

struct shmbus_store_options {
	size_t size;
	uint32_t flags;
	uint32_t reserved;
};

struct shmbus_item {
	const char *key;
	/* `size` bytes, then a NUL. */
	const void *data;
	size_t size;
	/* Of the write that set it. Each write's is greater than that of every earlier one. */
	uint64_t version;
};

struct shmbus_change {
	/* NULL when the store was cleared. */
	const char *key;
	/* Their data is NULL where there is no value. */
	struct shmbus_payload old_value;
	struct shmbus_payload new_value;
	uint64_t version;
	/* The shmbus_client_id() of the writer. */
	uint64_t writer;
	/* With -EOVERFLOW, at most how many changes were missed; otherwise 0. */
	uint64_t lost;
};

/* The write happens only if the key has `version`. That of a missing key is 0. */
#define SHMBUS_IF_VERSION 0x1u

struct shmbus_condition {
	size_t size;
	uint32_t flags;
	uint32_t reserved;
	uint64_t version;
	/* If not NULL, it happens only while `intention` is this epoch's newest. */
	const char *epoch;
	uint64_t intention;
};

/* -EPROTO if a later release has stored values in a format of its own. */
int shmbus_store_open(struct shmbus *bus, const struct shmbus_store_options *options,
		      struct shmbus_store **store);

/* NULL is ignored. */
void shmbus_store_close(struct shmbus_store *store);

/* It waits for nobody. The item is valid until the handle's next get. -ENOENT if there is none. */
int shmbus_store_get(struct shmbus_store *store, const char *key, struct shmbus_item *item);

/*
 * Set a value and publish the change, as one step. Setting the value that it has does nothing.
 * `condition` and `version` may be NULL. The timeout is for a handle that does not read its
 * changes; after any error, nothing has changed. Errors as for shmbus_post(), and:
 *   -EMSGSIZE  more than SHMBUS_STORE_VALUE_MAX bytes
 *   -EDQUOT    it would pass SHMBUS_STORE_QUOTA or SHMBUS_STORE_KEYS_MAX
 *   -ESTALE    the key has another version
 *   -EALREADY  the epoch has a newer intention; that is counted as a discard
 */
int shmbus_store_set(struct shmbus_store *store, const char *key, const void *data, size_t size,
		     const struct shmbus_condition *condition, int64_t timeout_ns,
		     uint64_t *version);

/* The same for these. Deleting a missing key, or clearing an empty store, does nothing. */
int shmbus_store_delete(struct shmbus_store *store, const char *key,
			const struct shmbus_condition *condition, int64_t timeout_ns);
int shmbus_store_clear(struct shmbus_store *store, int64_t timeout_ns);

typedef void shmbus_item_fn(void *context, const struct shmbus_item *item);

/* Visit a copy of every item as it was at one instant, by key. The visitor may use the handle. */
int shmbus_store_list(struct shmbus_store *store, shmbus_item_fn *visit, void *context);

/*
 * The same, and the handle's next change is the first one after that instant. This is how a late
 * joiner starts, and how a lossy one starts again after a gap.
 */
int shmbus_store_snapshot(struct shmbus_store *store, shmbus_item_fn *visit, void *context);

/* Take the next change, which is valid until the next one. Errors as for shmbus_receive(). */
int shmbus_store_receive(struct shmbus_store *store, struct shmbus_change *change,
			 int64_t timeout_ns);

/* End the handle's current wait, or else its next one. Safe from any thread or signal handler. */
void shmbus_store_cancel(struct shmbus_store *store);

/*
 * An epoch is a name for things of which only the last intention counts. Begin one, which makes
 * every earlier one outdated, and get its number. That is greater than any other the bus has given.
 * It waits for a shmbus_epoch_apply() in progress.
 */
int shmbus_epoch_begin(struct shmbus_store *store, const char *epoch, int64_t timeout_ns,
		       uint64_t *intention);

/* The epoch's newest intention. It waits for nobody. -ENOENT if there is none. */
int shmbus_epoch_get(struct shmbus_store *store, const char *epoch, uint64_t *intention);

/*
 * Run `function` if the intention is still the newest; no other begins until it returns. It must
 * not begin or apply this epoch itself. Returns its result, or:
 *   -EALREADY  there is a newer one; that is counted as a discard
 */
int shmbus_epoch_apply(struct shmbus_store *store, const char *epoch, uint64_t intention,
		       int64_t timeout_ns, int (*function)(void *context), void *context);

/* Free the epoch's memory, unless it has a newer intention. This one is then outdated too. */
int shmbus_epoch_end(struct shmbus_store *store, const char *epoch, uint64_t intention,
		     int64_t timeout_ns);

#ifdef __cplusplus
}
#endif

#endif
