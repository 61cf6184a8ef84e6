/* Applying invalidations. */
#include "cache/cache.h"

static void apply(struct shmbus_cache *cache, uint64_t subject)
{
	if (subject_kind(subject) != SUBJECT_KEY && subject_kind(subject) != SUBJECT_TAG)
		cache->counts[COUNT_FLUSHES]++;
	loads_overtake(&cache->loads, subject);
	items_drop(&cache->items, subject);
}

int cache_catch_up(struct shmbus_cache *cache)
{
	const struct receiver *receiver = &cache->listener->receiver;
	uint64_t tail = receiver->cursor;
	/* Only to the present tail, or a flood would keep it here for ever. */
	int rc = channel_has_arrived(cache->listener)
			 ? ring_tail(&cache->listener->ring, tail, &tail)
			 : 0;

	while (rc == 0 && (receiver->cursor < tail || receiver->batch.size)) {
		struct shmbus_message message;

		rc = shmbus_receive(cache->listener, &message, 0);
		/* A gap, damage, or a message that is none of ours may have meant anything. */
		apply(cache, rc == 0 && message.size == sizeof(uint64_t)
				     ? *(const uint64_t *)message.data
				     : SUBJECT_EVERYTHING);
		if (rc == -EOVERFLOW)
			rc = 0;
	}
	if (load(&cache->applied) != receiver->cursor)
		store(&cache->applied, receiver->cursor); /* applied:A */
	return rc == -EAGAIN ? fail_damaged("a ring has a hole") : rc;
}
