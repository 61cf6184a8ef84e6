#ifndef LEADER_ELECTION_H
#define LEADER_ELECTION_H

#include "lock/lock.h"

#include <shmbus/leader.h>

/* What a handle needs to report the leader as events. */
struct follower {
	struct source source;
	struct shmbus_election *election;
	/* Of the announcement that was last reported. */
	uint64_t token;
	uint64_t revision;
};

struct shmbus_election {
	struct shmbus_lock lock;
	/* NULL unless it is watched. */
	struct follower *follower;
};

#endif
