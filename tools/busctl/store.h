/* What the actions of `store` share. Each returns its exit status. */
#ifndef BUSCTL_STORE_H
#define BUSCTL_STORE_H

#include "cli.h"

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

#endif
