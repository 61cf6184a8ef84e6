/* One process of a small shop: it reads stock levels through its cache, and adds to them. */
#ifndef EXAMPLE_NODE_H
#define EXAMPLE_NODE_H

#include <shmbus/sqlite.h>

struct node {
	struct shmbus *bus;
	struct shmbus_db *db;
	struct shmbus_cache *cache;
};

/* Each of these ends the program if it fails. */
struct node node_open(const char *bus_name, const char *label, const char *path);
void node_close(struct node node);

int64_t node_read_stock(struct node node, int64_t item);

/* Returns the new level. *repeated says that a leader which has since died had made the write. */
int64_t node_add_stock(struct node node, int64_t item, uint32_t *repeated);

#endif
