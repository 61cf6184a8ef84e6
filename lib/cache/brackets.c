#include "cache/brackets.h"

#include "cache/subject.h"
#include "os/error.h"
#include "segment/arena.h"

/*
 * Brackets lie in a trie. A subject's hash gives a path, a bracket takes the first free place on
 * that path, and a load looks along all of it. Once the hash is used up, the path goes on through
 * each node's first child, which only brackets of one subject need.
 */
#define BRACKETS_PER_NODE 4
#define BRANCH_BITS 3
#define BRANCHES (1u << BRANCH_BITS)
#define BRANCHING_DEPTH (64 / BRANCH_BITS + 1)
#define NESTING_MAX 16384
#define DEPTH_MAX (BRANCHING_DEPTH + NESTING_MAX / BRACKETS_PER_NODE)

struct node {
	struct bracket brackets[BRACKETS_PER_NODE];
	/* Links. */
	word children[BRANCHES];
};
ASSERT_SIZE(struct node, 128);

/* Whether it is the one that is looked for. */
typedef bool match_fn(const struct member *member, struct bracket *bracket, uint64_t subject);

static struct cache_seat *seat_of(struct client *self, uint64_t mark)
{
	return segment_at(&self->segment, mark_seat_offset(mark), SEAT_SIZE, 1);
}

static bool mark_stands(struct client *self, uint64_t mark)
{
	struct cache_seat *seat = mark ? seat_of(self, mark) : NULL;

	return seat && load(&seat->mark) == mark;
}

/* -ENOENT at the end of the subject's path, unless it `extends` that. */
static int search(const struct member *member, uint64_t subject, match_fn *match, bool extends,
		  struct bracket **found)
{
	word *link = &member->entry->brackets;
	uint64_t path = subject_hash(subject);

	for (int depth = 0; depth < DEPTH_MAX; depth++, path >>= BRANCH_BITS) {
		struct node *node;
		void *space;
		int rc;

		if (!extends && !load(link))
			return -ENOENT;
		rc = arena_provide(&member->self->segment, link, sizeof(*node), ARENA_BACKED,
				   &space);
		if (rc < 0)
			return rc;
		node = space;
		for (*found = node->brackets; *found < node->brackets + BRACKETS_PER_NODE; ++*found)
			if (match(member, *found, subject))
				return 0;
		link = &node->children[path % BRANCHES];
	}
	return -ENOENT;
}

static bool take(const struct member *member, struct bracket *bracket, uint64_t subject)
{
	uint64_t holder = load(&bracket->holder);

	if (mark_stands(member->self, holder) || !cas(&bracket->holder, holder, member->mark))
		return false;
	store(&bracket->subject, subject); /* bracket:A */
	return true;
}

int bracket_set(const struct member *member, uint64_t subject, struct bracket **bracket)
{
	int rc = search(member, subject, take, true, bracket);

	if (rc == -ENOENT)
		return fail(-ENFILE,
			    "the cache has reached its limit of %d changes in progress "
			    "on one key or tag",
			    NESTING_MAX);
	return rc;
}

static bool is_own(const struct member *member, struct bracket *bracket, uint64_t subject)
{
	return load(&bracket->holder) == member->mark && load(&bracket->subject) == subject;
}

int bracket_find_own(const struct member *member, uint64_t subject, struct bracket **bracket)
{
	int rc = search(member, subject, is_own, false, bracket);

	return rc == -ENOENT ? fail_literal(-EPERM, "this handle has not begun a change to that")
			     : rc;
}

static bool stands(const struct member *member, struct bracket *bracket, uint64_t subject)
{
	return load(&bracket->subject) == subject && /* bracket:B */
	       mark_stands(member->self, load(&bracket->holder));
}

bool bracket_stands(const struct member *member, uint64_t subject)
{
	return search(member, subject, stands, false, &(struct bracket *){ NULL }) != -ENOENT;
}

static int check_holders(struct client *self, struct cache_entry *entry, const struct node *node)
{
	for (int i = 0; i < BRACKETS_PER_NODE; i++) {
		uint64_t holder = load(&node->brackets[i].holder);

		if (holder && (!seat_of(self, holder) ||
			       holder >> MARK_SEAT_BITS > load(&entry->last_handle)))
			return fail_damaged("a change to a cache belongs to no handle");
	}
	return 0;
}

int brackets_check(struct client *self, struct cache_entry *entry)
{
	const word *unvisited[BRANCHING_DEPTH * BRANCHES] = { &entry->brackets };
	size_t count = load(&entry->brackets) != 0;
	int rc = 0;

	for (uint64_t bytes = 0; count && rc == 0; bytes += sizeof(struct node)) {
		struct node *node =
			segment_follow(&self->segment, unvisited[--count], sizeof(*node));

		if (!node)
			return -EUCLEAN;
		if (count + BRANCHES > CAA_ARRAY_SIZE(unvisited) ||
		    bytes > arena_top(&self->segment))
			return fail_damaged("the changes to a cache do not form a tree");
		for (unsigned i = 0; i < BRANCHES; i++)
			if (load(&node->children[i]))
				unvisited[count++] = &node->children[i];
		rc = check_holders(self, entry, node);
	}
	return rc;
}
