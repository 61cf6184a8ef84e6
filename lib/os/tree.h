/* Private records by number, in a tsearch() tree. Each starts with its number, a uint64_t. */
#ifndef OS_TREE_H
#define OS_TREE_H

#include <stddef.h>
#include <stdint.h>

/* Zeroed means empty. */
struct tree {
	void *root;
};

void *tree_find(const struct tree *tree, uint64_t number);

/* A zeroed record for a number that it does not have. NULL if there is no memory. */
void *tree_add(struct tree *tree, uint64_t number, size_t size);

/* Also frees it. */
void tree_delete(struct tree *tree, void *record);

/* For qsort() too. */
int by_number(const void *left, const void *right);

#endif
