#include "channel/block.h"

#include "client/checker.h"
#include "segment/arena.h"

#include <inttypes.h>

enum block_phase { BLOCK_FREE, BLOCK_FILLING, BLOCK_SEALED };

union block_version {
	uint64_t bits;
	struct {
		uint64_t phase : 2;
		uint64_t channel : 15;
		uint64_t changes : 47;
	};
};

struct block_record {
	/* A union block_version, and the filler's id or the position that it was sealed with. */
	struct pair state;
	/* The link to its bytes. */
	word data;
	/* By the filler: how many bytes of a large block have memory behind them. */
	word backed;
	word spare[4];
};
ASSERT_SIZE(struct block_record, 64);
static_assert(SIZE_CLASSES * sizeof(struct pool) <= AREA_SIZE, "the pools must fit their area");

static const struct pool_shape record_shape = {
	.record_size = sizeof(struct block_record),
	.first_shift = 0,
	.limit = 1u << 20,
	.noun = "payload blocks of one size",
};

struct search {
	const struct ring *ring;
	unsigned size_class;
	/* The channel last surveyed, plus one. Its blocks tend to come one after another. */
	uint32_t surveyed;
	struct block_record *found;
};

static struct pool *pool_of(struct client *self, unsigned size_class)
{
	return (struct pool *)segment_area(&self->segment, AREA_BLOCKS) + size_class;
}

static union block_version version_of(struct pair_value state)
{
	return (union block_version){ state.version };
}

static enum block_phase phase_of(struct pair_value state)
{
	return (enum block_phase)version_of(state).phase;
}

static struct pair_value changed(struct pair_value state, enum block_phase phase, uint32_t channel,
				 uint64_t value)
{
	union block_version next = { .phase = phase,
				     .channel = channel,
				     .changes = version_of(state).changes + 1 };

	return (struct pair_value){ next.bits, value };
}

static void let_go(struct block_record *record, enum block_phase phase, uint64_t end)
{
	struct pair_value state = pair_load(&record->state);

	pair_cas(&record->state, state, changed(state, phase, version_of(state).channel, end));
}

void block_seal(struct block *block, uint64_t end)
{
	if (block->record)
		let_go(block->record, BLOCK_SEALED, end);
	block->record = NULL;
}

static int ring_of(struct client *self, struct pair_value state, struct ring *ring)
{
	int rc = ring_find(self, version_of(state).channel, ring);

	return rc == -ENOENT ? fail_damaged("a payload block belongs to no channel") : rc;
}

/* Its filler can post no more, so the tail bounds every position that refers to it. */
static int seal_for_the_dead(struct client *self, struct block_record *record,
			     struct pair_value state)
{
	struct ring ring;
	uint64_t tail;
	int rc = client_is_gone(self, state.value) ? ring_of(self, state, &ring) : -EAGAIN;

	if (rc == 0)
		rc = ring_tail(&ring, 0, &tail);
	if (rc == 0)
		pair_cas(&record->state, state, changed(state, BLOCK_SEALED, ring.number, tail));
	return rc;
}

static int check_unpinned(const struct ring *ring, uint64_t offset)
{
	struct seat_walk walk = ring_seats(ring);
	struct channel_seat *seat;

	full_fence(); /* reuse:A */
	for_each_seat(seat, walk)
		for (int pin = 0; pin < PIN_COUNT; pin++)
			if (load(&seat->pins[pin]) == offset &&
			    !client_is_gone(ring->self, listener_id(load(&seat->listener))))
				return -EAGAIN;
	return walk.error;
}

static int check_consumed(struct search *search, struct block_record *record,
			  struct pair_value state)
{
	struct survey survey;
	struct ring ring;
	int rc = ring_of(search->ring->self, state, &ring);

	if (rc < 0)
		return rc;
	if (load(&ring.shared->released) < state.value && search->surveyed != ring.number + 1) {
		search->surveyed = ring.number + 1;
		rc = ring_survey(&ring, 0, &survey);
	}
	if (rc < 0 || load(&ring.shared->released) < state.value)
		return rc < 0 ? rc : -EAGAIN;
	return class_is_large(search->size_class) ? check_unpinned(&ring, load(&record->data)) : 0;
}

static int take_record(void *context, void *candidate, uint32_t)
{
	struct search *search = context;
	struct client *self = search->ring->self;
	struct block_record *record = candidate;
	struct pair_value state = pair_load(&record->state);
	int rc = 0;

	if (phase_of(state) == BLOCK_FILLING) {
		rc = seal_for_the_dead(self, record, state);
		state = pair_load(&record->state);
	}
	if (rc == 0 && phase_of(state) != BLOCK_FREE)
		rc = phase_of(state) == BLOCK_SEALED ? check_consumed(search, record, state)
						     : -EAGAIN;
	if (rc < 0)
		return rc;
	if (!pair_cas(&record->state, state,
		      changed(state, BLOCK_FILLING, search->ring->number, self->id)))
		return -EAGAIN;
	search->found = record;
	return 0;
}

static int provide_bytes(struct segment *segment, struct block *block, uint64_t size)
{
	struct block_record *record = block->record;
	bool large = class_is_large(block->size_class);
	uint64_t backed = load(&record->backed);
	void *data;
	int rc = arena_provide(segment, &record->data, class_size(block->size_class),
			       large ? ARENA_SPARSE_PAGES : ARENA_BACKED, &data);

	if (rc < 0)
		return rc;
	block->data = data;
	if (!large || backed >= size)
		return 0;
	rc = segment_back(segment, load(&record->data) + backed, size - backed);
	if (rc == 0)
		store(&record->backed, size);
	else /* or the part that it got would keep the file system full */
		segment_unback(segment, load(&record->data) + backed, size - backed);
	return rc;
}

int block_take(const struct ring *ring, unsigned size_class, uint64_t size, struct block *block)
{
	struct search search = { .ring = ring, .size_class = size_class };
	int rc = pool_claim(&ring->self->segment, pool_of(ring->self, size_class), &record_shape,
			    take_record, &search);

	if (rc < 0)
		return rc;
	*block = (struct block){ .record = search.found, .size_class = size_class };
	rc = provide_bytes(&ring->self->segment, block, size);
	if (rc < 0) {
		let_go(block->record, BLOCK_FREE, 0);
		block->record = NULL;
	}
	return rc;
}

static int trim_record(void *context, void *candidate, uint32_t index)
{
	struct search *search = context;
	struct segment *segment = &search->ring->self->segment;
	struct block_record *record = candidate;
	uint64_t size = class_size(search->size_class);

	/* Not by `backed`, which misses what a halted or failed call had got. */
	if (!load(&record->data) || take_record(search, record, index) < 0)
		return 0;
	store(&record->backed, 0);
	if (segment_follow(segment, &record->data, size))
		segment_unback(segment, load(&record->data), size);
	let_go(record, BLOCK_FREE, 0);
	return 0;
}

void block_trim(const struct ring *ring)
{
	struct search search = { .ring = ring, .size_class = SMALL_CLASSES };

	for (; search.size_class < SIZE_CLASSES; search.size_class++)
		pool_visit(&ring->self->segment, pool_of(ring->self, search.size_class),
			   &record_shape, trim_record, &search);
}

struct class_check {
	struct client *self;
	struct checker *checker;
	uint64_t size;
};

static int check_block(struct class_check *check, struct block_record *record)
{
	struct pair_value state = pair_load(&record->state);
	enum block_phase phase = phase_of(state);
	struct ring ring;
	uint64_t tail;
	int rc;

	if (load(&record->data) &&
	    !segment_follow(&check->self->segment, &record->data, check->size))
		return -EUCLEAN;
	if (phase > BLOCK_SEALED || load(&record->backed) > check->size)
		return fail_damaged("a payload block of %" PRIu64 " bytes has no valid state",
				    check->size);
	if (phase == BLOCK_FREE)
		return 0;
	rc = ring_of(check->self, state, &ring);
	if (rc == 0)
		rc = ring_tail(&ring, 0, &tail);
	if (rc == 0 && phase == BLOCK_SEALED && state.value > tail)
		return fail_damaged("a payload block waits for a post that was never made");
	return rc;
}

static int check_record(void *context, void *record, uint32_t)
{
	struct class_check *check = context;

	checker_note(check->checker, check_block(check, record));
	return 0;
}

void block_check(struct client *self, struct checker *checker)
{
	for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++) {
		struct class_check check = { self, checker, class_size(size_class) };

		checker_note(checker, pool_visit(&self->segment, pool_of(self, size_class),
						 &record_shape, check_record, &check));
	}
}
