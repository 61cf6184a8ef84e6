/* A race inside the library, which tests/threads/run requires ThreadSanitizer to report. */
#include "scenario.h"

#include <sched.h>

struct misuse {
	struct shmbus_channel *channel;
	atomic_uint turn;
};

/* The turns keep the posts apart in time, but order no memory. */
static void post_in_turn(void *context, unsigned index)
{
	struct misuse *misuse = context;

	while (atomic_load_explicit(&misuse->turn, memory_order_relaxed) != index)
		sched_yield();
	must_succeed(shmbus_post(misuse->channel, "", 1, 0));
	atomic_store_explicit(&misuse->turn, index + 1, memory_order_relaxed);
}

SCENARIO(planted, two_threads_share_a_handle)
{
	struct misuse misuse = { .channel = open_channel(bus, "news", SHMBUS_POST_ONLY) };

	crew_join(crew_start(2, post_in_turn, &misuse));
	shmbus_channel_close(misuse.channel);
}
