#include "loop/completions.h"

#include "os/error.h"

#include <stdlib.h>

int completions_reserve(struct completions *completions, size_t capacity)
{
	struct source **grown;

	if (capacity <= completions->capacity)
		return 0;
	grown = reallocarray(completions->heap, 2 * capacity + 1, sizeof(struct source *));
	if (!grown)
		return fail_no_memory();
	completions->heap = grown;
	completions->capacity = 2 * capacity;
	return 0;
}

static bool precedes(const struct source *one, const struct source *other)
{
	return (int32_t)(one->ticket - other->ticket) < 0;
}

static void put(struct completions *completions, size_t place, struct source *source)
{
	completions->heap[place] = source;
	source->completion = place;
}

/* Fill the hole at `place` with `source`, moving it up or down to where that belongs. */
static void sift(struct completions *completions, size_t place, struct source *source)
{
	struct source **heap = completions->heap;

	for (; place > 1 && precedes(source, heap[place / 2]); place /= 2)
		put(completions, place, heap[place / 2]);
	for (size_t child; (child = 2 * place) <= completions->count; place = child) {
		child += child < completions->count && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], source))
			break;
		put(completions, place, heap[child]);
	}
	put(completions, place, source);
}

void completions_add(struct completions *completions, struct source *source)
{
	sift(completions, ++completions->count, source);
}

void completions_remove(struct completions *completions, struct source *source)
{
	struct source *last = completions->heap[completions->count--];

	if (last != source)
		sift(completions, source->completion, last);
	source->completion = 0;
}
