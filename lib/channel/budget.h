/* Getting a block within the channel's share of memory. */
#ifndef CHANNEL_BUDGET_H
#define CHANNEL_BUDGET_H

#include "channel/pressure.h"

/* Payloads of more than half a cache line start on one, so that they span no more than they must.
 */
static inline uint64_t payload_alignment(uint64_t size)
{
	return size > CACHE_LINE / 2 ? CACHE_LINE : PAYLOAD_ALIGNMENT;
}

/* As block_take(), once listeners have left room for it. */
int budget_take_block(struct shmbus_channel *channel, unsigned size_class, uint64_t size,
		      struct patience *patience, struct block *block);

#endif
