/* The sources that have an ordered event to give: a binary heap, by ticket. */
#ifndef LOOP_COMPLETIONS_H
#define LOOP_COMPLETIONS_H

#include "loop/source.h"

struct completions {
	/* From index 1. */
	struct source **heap;
	size_t count;
	size_t capacity;
};

int completions_reserve(struct completions *completions, size_t capacity);
void completions_add(struct completions *completions, struct source *source);
void completions_remove(struct completions *completions, struct source *source);

static inline struct source *completions_first(const struct completions *completions)
{
	return completions->count ? completions->heap[1] : NULL;
}

#endif
