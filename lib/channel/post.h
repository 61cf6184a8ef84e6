/* Reservations, for a caller that has already entered the handle. */
#ifndef CHANNEL_POST_H
#define CHANNEL_POST_H

#include "channel/pressure.h"

/* Another post has taken the position. No user sees this. */
#define POST_LOST_RACE (-ERESTART)

int post_reserve(struct shmbus_channel *channel, size_t size, struct patience *patience,
		 char **data);
int post_abandon(struct shmbus_channel *channel);

/* Commit at `position`, which is at most the tail, or not at all. */
int post_commit_at(struct shmbus_channel *channel, size_t size, uint64_t position,
		   struct patience *patience);

#endif
