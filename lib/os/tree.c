#include "os/tree.h"

#include <search.h>
#include <stdlib.h>

int by_number(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

void *tree_find(const struct tree *tree, uint64_t number)
{
	void *const *node = tfind(&number, &tree->root, by_number);

	return node ? *node : NULL;
}

void *tree_add(struct tree *tree, uint64_t number, size_t size)
{
	uint64_t *record = calloc(1, size);

	if (record)
		*record = number;
	if (record && tsearch(record, &tree->root, by_number))
		return record;
	free(record);
	return NULL;
}

void tree_delete(struct tree *tree, void *record)
{
	tdelete(record, &tree->root, by_number);
	free(record);
}
