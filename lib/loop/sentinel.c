#include "loop/sentinel.h"

#include "loop/turns.h"
#include "os/knock.h"
#include "os/thread.h"

#include <stdlib.h>
#include <sys/prctl.h>

enum { WATCH_RELAY, WATCH_NUDGES, WATCH_FIRST_LIFE };
#define LIVES_MAX (FUTEX_WATCH_MAX - WATCH_FIRST_LIFE)

struct sentinel {
	struct loop *loop;
	struct sentinel *next;
	pthread_t thread;
	/* A client stays here until it ends. */
	uint64_t clients[LIVES_MAX];
	unsigned count;
	int64_t fence_poll;
};

/* Find what to sleep on, and forget the clients that have ended. */
static void gather_lives(struct sentinel *sentinel, struct watch *lives)
{
	struct loop *loop = sentinel->loop;

	for (unsigned i = 0; i < sentinel->count;) {
		uint64_t client = sentinel->clients[i];
		uint64_t *watched = &loop->sentinels.watched[client % CLIENT_LIMIT];

		if (client_watch(handle_client(&loop->handle), client, &lives[i])) {
			i++;
			continue;
		}
		if (*watched == client)
			*watched = 0;
		sentinel->clients[i] = sentinel->clients[--sentinel->count];
		sentinel->fence_poll = FENCE_POLL_MIN;
	}
}

/* Review the sources that are due, and say when to do so again. */
static int64_t make_round(struct sentinel *sentinel)
{
	struct loop *loop = sentinel->loop;
	int64_t now = clock_now(), until = now + BACKSTOP;
	struct source *source;

	for (unsigned group = 0; group < DOORBELL_GROUPS; group++) {
		cds_list_for_each_entry(source, &loop->groups[group], group) {
			if (source_rests(source) && source->kind->is_due(source))
				loop_review(loop, source);
			/* One whose deadline has passed has its turn by now. */
			if (source->deadline > now)
				until = MIN(until, source->deadline);
			/* Its peer has died, and yet it is not due: it waits for the fence. */
			if (source->peer && source_rests(source) &&
			    !client_is_alive(handle_client(&loop->handle), source->peer))
				until = MIN(until, now + sentinel->fence_poll);
		}
	}
	sentinel->fence_poll = MIN(2 * sentinel->fence_poll, FENCE_POLL_MAX);
	loop_ring(loop);
	if (sentinel == loop->sentinels.first)
		loop->sentinels.next_round = until;
	return until;
}

/*
 * Knock for a sender that could not, even if its news has been taken: it disarmed the bell, so
 * nobody else will. Only a client that has armed it again is owed nothing. False to try again.
 */
static bool relay_knock(struct loop *loop)
{
	return !loop->socket.fd || load32(&loop->doorbell->polling.state) & BELL_ARMED ||
	       knock(&loop->socket, load(&loop->doorbell->address));
}

static void *keep_watch(void *argument)
{
	struct sentinel *sentinel = argument;
	struct loop *loop = sentinel->loop;
	struct watch watches[FUTEX_WATCH_MAX];
	uint32_t relayed = 0;

	prctl(PR_SET_NAME, "shmbus-events");
	for (loop_lock(loop); !loop->sentinels.stopping; loop_lock(loop)) {
		unsigned count;
		int64_t until;

		watches[WATCH_RELAY] = futex_sample(&loop->doorbell->relay);
		watches[WATCH_NUDGES] = futex_sample(&loop->handle.bus->nudges);
		if (sentinel == loop->sentinels.first && watches[WATCH_RELAY].seen != relayed &&
		    relay_knock(loop))
			relayed = watches[WATCH_RELAY].seen;
		gather_lives(sentinel, &watches[WATCH_FIRST_LIFE]);
		count = WATCH_FIRST_LIFE + sentinel->count;
		until = make_round(sentinel);
		loop_unlock(loop);
		futex_sleep_any(watches, count, until,
				count > WATCH_FIRST_LIFE ? DEATH_POLL : INTERRUPT_POLL);
		for (unsigned i = WATCH_FIRST_LIFE; i < count; i++)
			life_pass_wake_on(watches[i]);
	}
	loop_unlock(loop);
	return NULL;
}

static int start(struct loop *loop, struct sentinel **link)
{
	struct sentinel *sentinel = malloc(sizeof(*sentinel));
	int error;

	if (!sentinel)
		return fail_no_memory();
	*sentinel = (struct sentinel){ .loop = loop, .fence_poll = FENCE_POLL_MIN };
	error = thread_start(&sentinel->thread, keep_watch, sentinel);
	if (!error) {
		*link = sentinel;
		return 0;
	}
	free(sentinel);
	errno = error;
	return fail_errno("cannot start the thread that watches for this client's events");
}

int sentinels_start(struct loop *loop)
{
	return start(loop, &loop->sentinels.first);
}

static void nudge(struct loop *loop)
{
	futex_bump(&loop->handle.bus->nudges);
}

void sentinels_watch(struct loop *loop, uint64_t client)
{
	struct sentinel **link = &loop->sentinels.first;
	uint64_t *watched = &loop->sentinels.watched[client % CLIENT_LIMIT];

	if (*watched == client || client == handle_client(&loop->handle)->id ||
	    loop->sentinels.stopping)
		return;
	while (*link && (*link)->count == LIVES_MAX)
		link = &(*link)->next;
	/* With no thread for it, the backstop notices its end. */
	if (!*link)
		start(loop, link);
	if (!*link)
		return;
	(*link)->clients[(*link)->count++] = client;
	*watched = client;
	nudge(loop);
}

void sentinels_mind_deadline(struct loop *loop, int64_t deadline)
{
	if (deadline && deadline < loop->sentinels.next_round) {
		loop->sentinels.next_round = deadline;
		nudge(loop);
	}
}

void sentinels_stop(struct loop *loop)
{
	loop_lock(loop);
	loop->sentinels.stopping = true;
	loop_unlock(loop);
	/* The one word that they sleep on even without futex_waitv. */
	futex_bump(&loop->doorbell->relay);
	for (struct sentinel *sentinel = loop->sentinels.first; sentinel; sentinel = sentinel->next)
		pthread_join(sentinel->thread, NULL);
}

void sentinels_free(struct sentinels *sentinels)
{
	for (struct sentinel *next; sentinels->first; sentinels->first = next) {
		next = sentinels->first->next;
		free(sentinels->first);
	}
}
