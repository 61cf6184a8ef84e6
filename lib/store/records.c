#include "store/records.h"

#include "store/log.h"

struct search {
	const struct ring *log;
	struct record *found;
};

unsigned record_class_for(size_t key_size, size_t size)
{
	unsigned size_class = 0;

	while (record_class_size(size_class) < offsetof(struct record, bytes) + key_size + size)
		size_class++;
	return size_class;
}

static int check_unused(struct client *self, const struct record *record)
{
	uint64_t offset = load(&record->cell);
	struct pair *cell =
		offset ? segment_at(&self->segment, offset, sizeof(*cell), sizeof(*cell)) : NULL;
	struct pair_value seen = cell ? pair_load(cell) : (struct pair_value){};

	if (offset && !cell)
		return -EUCLEAN;
	return (uint64_t)(union reference){ seen.value }.record * CACHE_LINE ==
				       segment_offset(&self->segment, record) &&
			       cell_is_live(seen, load(&store_root(self)->cleared_at))
		       ? -EAGAIN
		       : 0;
}

static int take(void *context, void *candidate, uint32_t)
{
	struct search *search = context;
	struct client *self = search->log->self;
	struct record *record = candidate;
	struct pair_value state = pair_load(&record->state);
	struct store_state unused;
	int rc = 0;

	/* A writer that is gone may have committed it, and applied nothing. */
	if (state.value)
		rc = client_is_gone(self, state.value) ? log_catch_up(search->log, &unused)
						       : -EAGAIN;
	if (rc == 0)
		rc = check_unused(self, record);
	if (rc < 0)
		return rc;
	if (!pair_cas(&record->state, state, (struct pair_value){ state.version + 1, self->id }))
		return -EAGAIN;
	store(&record->version, 0);
	store_fence(); /* record:A */
	search->found = record;
	return 0;
}

int record_take(const struct ring *log, unsigned size_class, uint64_t hint, struct record **record)
{
	struct pool_shape shape = { .record_size = record_class_size(size_class),
				    .limit = (1u << POOL_CHUNKS) - 1,
				    .noun = "stored values of one size" };
	struct segment *segment = &log->self->segment;
	union reference likely_free = { hint };
	struct search search = { log, NULL };
	void *hinted = hint && likely_free.size_class == size_class
			       ? segment_at(segment, (uint64_t)likely_free.record * CACHE_LINE,
					    shape.record_size, 1)
			       : NULL;
	int rc = hinted ? take(&search, hinted, 0) : -EAGAIN;

	if (rc == -EAGAIN)
		rc = pool_claim(segment, &store_root(log->self)->records[size_class], &shape, take,
				&search);
	*record = search.found;
	return rc;
}

void record_let_go(struct record *record)
{
	struct pair_value state;

	if (!record)
		return;
	state = pair_load(&record->state);
	pair_cas(&record->state, state, (struct pair_value){ state.version + 1, 0 });
}
