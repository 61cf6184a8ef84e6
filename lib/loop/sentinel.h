/*
 * Sentinels are threads that sleep on other clients' life mutexes, which no descriptor can stand
 * for. When a client ends, they ask the sources that heed it whether they are due. The first also
 * makes the rounds, and knocks for senders that cannot reach the client's socket.
 */
#ifndef LOOP_SENTINEL_H
#define LOOP_SENTINEL_H

#include "loop/source.h"

struct sentinel;

/* Guarded by the loop's mutex. */
struct sentinels {
	struct sentinel *first;
	/* By slot, the client that some sentinel watches. */
	uint64_t watched[CLIENT_LIMIT];
	/* When the first will wake at the latest. */
	int64_t next_round;
	bool stopping;
};

/* These three need the loop locked. */
int sentinels_start(struct loop *loop);
void sentinels_watch(struct loop *loop, uint64_t client);
void sentinels_mind_deadline(struct loop *loop, int64_t deadline);

void sentinels_stop(struct loop *loop);
void sentinels_free(struct sentinels *sentinels);

#endif
