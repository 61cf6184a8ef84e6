/* A store handle: a handle on the log's channel, with more after it. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "channel/channel.h"
#include "store/index.h"
#include "store/log.h"

struct shmbus_store {
	struct shmbus_channel channel;
	struct index index;
	/* What a get has copied. */
	char *value;
	size_t capacity;
	/* The record that its last write replaced. */
	uint64_t replaced;
	/* Its last snapshot has every change up to this version. */
	uint64_t skipped_through;
	/* The last one that became an event. */
	struct shmbus_change change;
};

/* A handle of `size` zeroed bytes on the log. */
int log_open(struct shmbus *bus, uint32_t flags, size_t size, struct shmbus_channel **channel);

/* Catch up, and look a key up in that state or a later one. -ENOENT if it has no value. */
int store_find(struct shmbus_store *store, const struct store_key *key, struct store_state *state,
	       struct found *found);

/* For a record that was not intact in `state`: -EAGAIN if the store has changed, or else damage. */
int store_explain_mismatch(struct shmbus_store *store, const struct store_state *state);

/* -ENOENT if the epoch has none. */
int store_find_intention(struct shmbus_store *store, const char *epoch, uint64_t *intention);

/* 0 if the intention is the epoch's newest. Otherwise -EALREADY, which is not counted here. */
int store_check_intention(struct shmbus_store *store, const char *epoch, uint64_t intention);

struct write {
	enum change_kind kind;
	const char *key;
	bool is_epoch;
	struct shmbus_payload value;
	struct shmbus_condition condition;
};

/* `version` gets the key's afterwards. */
int store_write(struct shmbus_store *store, const struct write *write, int64_t timeout,
		uint64_t *version);

static inline int store_count_discard(struct shmbus_store *store, int rc)
{
	if (rc == -EALREADY)
		fetch_add(&store_root(store->index.self)->discards, 1);
	return rc;
}

#endif
