#include "cache/brackets.h"

#include "cache/subject.h"
#include "os/error.h"
#include "segment/arena.h"

/* Every load looks through the pools of its subjects, so each is kept short. */
#define POOLS 64
#define POOLS_SIZE (POOLS * sizeof(struct pool))
#define FOUND 1

static const struct pool_shape shape = {
	.record_size = sizeof(struct bracket),
	.first_shift = 2,
	.limit = 16384,
	.noun = "changes in progress on like keys",
};

struct search {
	const struct member *member;
	uint64_t subject;
	struct bracket *found;
};

static struct cache_seat *seat_of(struct client *self, uint64_t mark)
{
	return segment_at(&self->segment, mark_seat_offset(mark), SEAT_SIZE, 1);
}

static bool mark_stands(struct client *self, uint64_t mark)
{
	struct cache_seat *seat = mark ? seat_of(self, mark) : NULL;

	return seat && load(&seat->mark) == mark;
}

static int take(void *context, void *record, uint32_t)
{
	struct search *search = context;
	struct bracket *bracket = record;
	uint64_t holder = load(&bracket->holder);

	if (mark_stands(search->member->self, holder) ||
	    !cas(&bracket->holder, holder, search->member->mark))
		return -EAGAIN;
	store(&bracket->subject, search->subject); /* bracket:A */
	search->found = bracket;
	return 0;
}

int bracket_set(const struct member *member, uint64_t subject, struct bracket **bracket)
{
	struct segment *segment = &member->self->segment;
	struct search search = { member, subject, NULL };
	void *pools;
	int rc = arena_provide(segment, &member->entry->brackets, POOLS_SIZE, ARENA_BACKED, &pools);

	if (rc == 0)
		rc = pool_claim(segment, (struct pool *)pools + subject_hash(subject) % POOLS,
				&shape, take, &search);
	*bracket = search.found;
	return rc;
}

static int visit_pool(struct search *search, unsigned number,
		      int (*visit)(void *, void *, uint32_t))
{
	struct segment *segment = &search->member->self->segment;
	const word *link = &search->member->entry->brackets;
	struct pool *pools;

	if (!load(link))
		return 0;
	pools = segment_follow(segment, link, POOLS_SIZE);
	return pools ? pool_visit(segment, pools + number, &shape, visit, search) : -EUCLEAN;
}

static int match_own(void *context, void *record, uint32_t)
{
	struct search *search = context;

	search->found = record;
	return load(&search->found->holder) == search->member->mark &&
	       load(&search->found->subject) == search->subject;
}

int bracket_find_own(const struct member *member, uint64_t subject, struct bracket **bracket)
{
	struct search search = { member, subject, NULL };
	int rc = visit_pool(&search, subject_hash(subject) % POOLS, match_own);

	*bracket = search.found;
	if (rc == 0)
		return fail_literal(-EPERM, "this handle has not begun a change to that");
	return rc == FOUND ? 0 : rc;
}

static int match_standing(void *context, void *record, uint32_t)
{
	struct search *search = context;
	struct bracket *bracket = record;

	return load(&bracket->subject) == search->subject && /* bracket:B */
	       mark_stands(search->member->self, load(&bracket->holder));
}

bool bracket_stands(const struct member *member, uint64_t subject)
{
	return visit_pool(&(struct search){ member, subject, NULL }, subject_hash(subject) % POOLS,
			  match_standing);
}

static int check_holder(void *context, void *record, uint32_t)
{
	const struct member *member = ((struct search *)context)->member;
	uint64_t holder = load(&((struct bracket *)record)->holder);

	if (holder && (!seat_of(member->self, holder) ||
		       holder >> MARK_SEAT_BITS > load(&member->entry->last_handle)))
		return fail_damaged("a change to a cache belongs to no handle");
	return 0;
}

int brackets_check(struct client *self, struct cache_entry *entry)
{
	struct search search = { .member = &(struct member){ .self = self, .entry = entry } };
	int rc = 0;

	for (unsigned number = 0; number < POOLS && rc == 0; number++)
		rc = visit_pool(&search, number, check_holder);
	return rc;
}
