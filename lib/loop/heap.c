#include "loop/heap.h"

#include "os/error.h"

#include <stdlib.h>

int heap_reserve(struct heap *heap, size_t capacity)
{
	struct heap_node **grown;

	if (capacity <= heap->capacity)
		return 0;
	grown = reallocarray(heap->nodes, 2 * capacity + 1, sizeof(struct heap_node *));
	if (!grown)
		return fail_no_memory();
	heap->nodes = grown;
	heap->capacity = 2 * capacity;
	return 0;
}

static bool precedes(const struct heap_node *one, const struct heap_node *other)
{
	return (int64_t)(one->key - other->key) < 0;
}

static void put(struct heap *heap, size_t place, struct heap_node *node)
{
	heap->nodes[place] = node;
	node->place = place;
}

/* Fill the hole at `place` with `node`, moving it up or down to where that belongs. */
static void sift(struct heap *heap, size_t place, struct heap_node *node)
{
	struct heap_node **nodes = heap->nodes;

	for (; place > 1 && precedes(node, nodes[place / 2]); place /= 2)
		put(heap, place, nodes[place / 2]);
	for (size_t child; (child = 2 * place) <= heap->count; place = child) {
		child += child < heap->count && precedes(nodes[child + 1], nodes[child]);
		if (!precedes(nodes[child], node))
			break;
		put(heap, place, nodes[child]);
	}
	put(heap, place, node);
}

void heap_add(struct heap *heap, struct heap_node *node, uint64_t key)
{
	node->key = key;
	sift(heap, ++heap->count, node);
}

void heap_remove(struct heap *heap, struct heap_node *node)
{
	struct heap_node *last;

	if (!node->place)
		return;
	last = heap->nodes[heap->count--];
	if (last != node)
		sift(heap, node->place, last);
	node->place = 0;
}
