/* Back-pressure: what a sender does when the channel is full. */
#ifndef CHANNEL_PRESSURE_H
#define CHANNEL_PRESSURE_H

#include "channel/channel.h"

/* The state of one call's waiting, over however many steps. */
struct patience {
	struct deadline deadline;
	int64_t sleep_span;
};

/* Where a sender that needs `position` would rather have listeners be, so as not to wait again. */
static inline uint64_t pressure_comfort(const struct survey *survey, uint64_t position)
{
	return position + (survey->tail - position) / 4;
}

/*
 * Wait a while for the survey's slowest listener to reach `position`, which is at most the tail.
 * After 0, survey again.
 */
int pressure_wait(struct shmbus_channel *channel, const struct survey *survey, uint64_t position,
		  struct patience *patience);

/*
 * For a sender that was refused and does not wait here. Whether the listener that was in its way
 * has since made ample room, which is told once; and a wake-up for that. Either can be missed, so
 * the sender must also try again now and then.
 */
bool pressure_has_eased(struct shmbus_channel *channel);
struct sleep;
void pressure_add_to_sleep(struct shmbus_channel *channel, struct sleep *sleep);

/* Raise sender.limit above sender.next. */
int pressure_await_entry(struct shmbus_channel *channel, struct patience *patience);

#endif
