/* What the segment target does with one feature. To add one, write its file and list it here. */
#ifndef FUZZ_FEATURE_H
#define FUZZ_FEATURE_H

#include "fuzz.h"

#include <errno.h>
#include <shmbus.h>

/* Long enough to reach the code that sleeps. */
#define BRIEFLY 30000

/* The clients of the seed bus, in the order in which they come. */
enum role { ROLE_DEAD, ROLE_FIRST_LIVING, ROLE_SECOND_LIVING, ROLES };

struct feature {
	/* Leave the feature's structures in the seed bus, and its handles open. May be NULL. */
	void (*populate)(struct shmbus *bus, enum role role);
	/* Make the calls that work under SHMBUS_INSPECT too. May be NULL. */
	void (*look)(struct shmbus *bus);
	/* Make the other calls, and close what they opened. */
	void (*use)(struct shmbus *bus);
};

extern const struct feature channel_feature, lock_feature, leader_feature, peer_feature,
	service_feature, store_feature, cache_feature;
#define FEATURES                                                                                   \
	&channel_feature, &lock_feature, &leader_feature, &peer_feature, &service_feature,         \
		&store_feature, &cache_feature

/* The id of a client of the seed bus, or 0 if it has not come yet. */
uint64_t seed_client(enum role role);

/* Wrap each call on a damaged bus: it judges the result, and the damage may strike after it. */
bool succeeds(int rc);

/* Read what the library has handed out, so that a stray pointer is noticed. */
void touch(const void *data, size_t size);
void touch_text(const char *text);

/* Take some events, in each of the ways. */
void take_events(struct shmbus *bus);

#endif
