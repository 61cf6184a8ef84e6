/* A binary heap of nodes that know their places. Keys compare by their wrapping difference. */
#ifndef LOOP_HEAP_H
#define LOOP_HEAP_H

#include <stddef.h>
#include <stdint.h>

struct heap_node {
	uint64_t key;
	/* From 1; 0 if it is in no heap. */
	size_t place;
};

struct heap {
	/* By place. */
	struct heap_node **nodes;
	size_t count;
	size_t capacity;
};

int heap_reserve(struct heap *heap, size_t capacity);

/* There must be room, and the node must be in no heap. */
void heap_add(struct heap *heap, struct heap_node *node, uint64_t key);

/* It does nothing to a node that is in no heap. */
void heap_remove(struct heap *heap, struct heap_node *node);

static inline struct heap_node *heap_first(const struct heap *heap)
{
	return heap->count ? heap->nodes[1] : NULL;
}

#endif
