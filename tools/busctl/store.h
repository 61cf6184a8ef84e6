/* What the actions of `store` share. Each returns its exit status. */
#ifndef BUSCTL_STORE_H
#define BUSCTL_STORE_H

#include "cli.h"
#include "text.h"

struct store_command {
	const struct store_action *action;
	const char *operands[2];
	unsigned operand_count;
	bool json;
	bool raw;
	bool snapshot;
	uint32_t flags;
	uint64_t count;
	int64_t timeout;
	struct shmbus_condition condition;
	struct shmbus *bus;
	struct shmbus_store *store;
};

int store_watch(struct store_command *command);
int store_export(struct store_command *command);
int store_import(struct store_command *command);

/* A change or a gap, as `watch` and `monitor` show it. */
json_t *store_change_row(const struct shmbus_change *change);
const char *store_change_type(const struct shmbus_change *change);

#endif
