/* Applying the log, and reading its posts. */
#ifndef STORE_LOG_H
#define STORE_LOG_H

#include "store/layout.h"

#include <shmbus/channel.h>

struct store_state {
	uint64_t version;
	union totals totals;
	/* Read after the version, so it may be later. */
	uint64_t cleared_at;
};

/* Apply the change that follows `version`, which has been posted. */
int log_apply(const struct ring *log, uint64_t version);

/* The same for its own writer, who knows what it says. */
int log_apply_change(struct client *self, uint64_t version, const struct change_header *change);

/* Get a state that no finished write is missing from. */
static inline int log_catch_up(const struct ring *log, struct store_state *state)
{
	struct store_root *root = store_root(log->self);
	struct pair_value totals = pair_load(&root->totals); /* apply:B */
	union tag next = { load(&ring_entry(log, totals.version)->version) };

	if (unlikely(next.lap != lap_of(totals.version) - 1)) {
		int rc = log_apply(log, totals.version);

		if (rc != 0)
			return rc;
		totals = pair_load(&root->totals);
	}
	*state = (struct store_state){ totals.version, { totals.value }, load(&root->cleared_at) };
	return 0;
}

/* *change points into the message. */
int log_read(const struct shmbus_message *message, struct change_header *header,
	     struct shmbus_change *change);

#endif
