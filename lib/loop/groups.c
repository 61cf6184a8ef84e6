#include "loop/groups.h"

#include "loop/loop.h"

#include <stdlib.h>

#define SOURCES_PER_GROUP 2

void groups_add(struct loop *loop, struct source *source)
{
	uint32_t group =
		doorbell_group(handle_client(&loop->handle), source->seat, loop->groups.width);

	cds_hlist_add_head(&source->group, &loop->groups.heads[group]);
}

static int regroup(struct loop *loop, struct client *self, unsigned width)
{
	struct cds_hlist_head *heads = calloc((size_t)1 << width, sizeof(*heads));
	struct source *source;
	word *fine = NULL;
	int rc = heads ? doorbell_set_width(self, width, &fine) : fail_no_memory();

	if (rc < 0) {
		free(heads);
		return rc;
	}
	free(loop->groups.heads);
	loop->groups = (struct groups){ heads, width, fine };
	cds_list_for_each_entry(source, &loop->sources, link)
		groups_add(loop, source);
	return 0;
}

int groups_begin(struct loop *loop, struct client *self)
{
	return regroup(loop, self, DOORBELL_WIDTH);
}

int groups_reserve(struct loop *loop)
{
	unsigned width = loop->groups.width;
	int rc;

	if (loop->source_count < (size_t)SOURCES_PER_GROUP << width || width == FINE_WIDTH_MAX)
		return 0;
	rc = regroup(loop, handle_client(&loop->handle), MAX(width + 1, FINE_WIDTH_MIN));
	return rc < 0 ? rc : 1;
}

static void visit_group(struct loop *loop, unsigned width, uint32_t number, groups_visit_fn *visit)
{
	uint64_t first = (uint64_t)number << loop->groups.width >> width;
	uint64_t last = (((uint64_t)(number + 1) << loop->groups.width) - 1) >> width;
	struct source *source;

	for (; first <= last; first++)
		cds_hlist_for_each_entry_2(source, &loop->groups.heads[first], group)
			visit(loop, source);
}

void groups_visit_bits(struct loop *loop, unsigned width, word *bits, unsigned first,
		       unsigned count, groups_visit_fn *visit)
{
	for (unsigned i = first; i < first + count; i++)
		for (uint64_t set = take_bits(&bits[i]); set; set &= set - 1)
			visit_group(loop, width, i * 64 + __builtin_ctzll(set), visit);
}

void groups_visit_summoned(struct loop *loop, groups_visit_fn *visit)
{
	const struct groups *groups = &loop->groups;
	word *ready = loop->doorbell->ready;
	unsigned words = (1u << (groups->width - DOORBELL_WIDTH)) / 64;

	if (!groups->fine) {
		groups_visit_bits(loop, DOORBELL_WIDTH, ready, 0, DOORBELL_WORDS, visit);
		return;
	}
	for (unsigned i = 0; i < DOORBELL_WORDS; i++)
		for (uint64_t set = take_bits(&ready[i]); set; set &= set - 1)
			groups_visit_bits(loop, groups->width, groups->fine,
					  (i * 64 + __builtin_ctzll(set)) * words, words, visit);
}
