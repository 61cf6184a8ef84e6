/* The changes in progress, in shared memory. See members.h. */
#ifndef CACHE_BRACKETS_H
#define CACHE_BRACKETS_H

#include "cache/members.h"

struct bracket {
	/* Its holder's mark, or 0. Taken by CAS, and cleared by the holder. */
	word holder;
	/* By the holder, after that. */
	word subject;
};
ASSERT_SIZE(struct bracket, 16);

/* These two are for one thread of a handle at a time. */
int bracket_set(const struct member *member, uint64_t subject, struct bracket **bracket);

/* One of this handle's. -EPERM if it has none. */
int bracket_find_own(const struct member *member, uint64_t subject, struct bracket **bracket);

/* Damage counts as one. */
bool bracket_stands(const struct member *member, uint64_t subject);

int brackets_check(struct client *self, struct cache_entry *entry);

#endif
