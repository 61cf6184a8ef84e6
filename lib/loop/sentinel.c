#include "loop/sentinel.h"

#include "loop/turns.h"
#include "os/knock.h"
#include "os/thread.h"

#include <stdlib.h>
#include <sys/prctl.h>

/* Only the first sentinel heeds the relay. The others sleep on their nudges twice. */
enum { WATCH_RELAY, WATCH_NUDGES, WATCH_FIRST_LIFE };
#define LIVES_MAX (FUTEX_WATCH_MAX - WATCH_FIRST_LIFE)

struct charge {
	uint64_t client;
	/* It has died, and some source waits until it is gone, which nothing signals. */
	bool is_dying;
};

struct sentinel {
	struct loop *loop;
	struct sentinel *next;
	pthread_t thread;
	word32 nudges;
	struct charge charges[LIVES_MAX];
	unsigned count;
	int64_t fence_poll;
};

static bool is_first(const struct sentinel *sentinel)
{
	return sentinel == sentinel->loop->sentinels.first;
}

static word32 *nudges_of(struct sentinel *sentinel)
{
	return is_first(sentinel) ? &sentinel->loop->handle.bus->nudges : &sentinel->nudges;
}

static word32 *relay_of(struct sentinel *sentinel)
{
	return is_first(sentinel) ? &sentinel->loop->doorbell->relay : &sentinel->nudges;
}

/* For one that is not alive. False once there is nothing more to tell. */
static bool mourn(struct sentinel *sentinel, struct charge *charge)
{
	struct loop *loop = sentinel->loop;

	if (!charge->is_dying) {
		charge->is_dying = true;
		sentinel->fence_poll = FENCE_POLL_MIN;
		return rounds_mourn(loop, charge->client);
	}
	if (!client_is_gone(handle_client(&loop->handle), charge->client))
		return true;
	rounds_mourn(loop, charge->client);
	return false;
}

/* Returns how many there are to sleep on. The other charges are dying. */
static unsigned gather_lives(struct sentinel *sentinel, struct watch *lives)
{
	struct loop *loop = sentinel->loop;
	unsigned alive = 0;

	for (unsigned i = 0; i < sentinel->count;) {
		struct charge *charge = &sentinel->charges[i];
		uint64_t *watched = &loop->sentinels.watched[charge->client % CLIENT_LIMIT];

		if (client_watch(handle_client(&loop->handle), charge->client, &lives[alive])) {
			alive++;
		} else if (!mourn(sentinel, charge)) {
			if (*watched == charge->client)
				*watched = 0;
			*charge = sentinel->charges[--sentinel->count];
			continue;
		}
		i++;
	}
	return alive;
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
		int64_t until = clock_now() + BACKSTOP;
		unsigned alive;

		watches[WATCH_RELAY] = futex_sample(relay_of(sentinel));
		watches[WATCH_NUDGES] = futex_sample(nudges_of(sentinel));
		alive = gather_lives(sentinel, &watches[WATCH_FIRST_LIFE]);
		if (is_first(sentinel)) {
			if (watches[WATCH_RELAY].seen != relayed && relay_knock(loop))
				relayed = watches[WATCH_RELAY].seen;
			until = loop->sentinels.next_round = rounds_make(loop);
		}
		if (alive < sentinel->count) {
			int64_t next_poll = clock_now() + sentinel->fence_poll;

			until = MIN(until, next_poll);
			sentinel->fence_poll = MIN(2 * sentinel->fence_poll, FENCE_POLL_MAX);
		}
		loop_ring(loop);
		loop_unlock(loop);
		futex_sleep_any(watches, WATCH_FIRST_LIFE + alive, until,
				alive ? DEATH_POLL : INTERRUPT_POLL);
		for (unsigned i = 0; i < alive; i++)
			life_pass_wake_on(watches[WATCH_FIRST_LIFE + i]);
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
	(*link)->charges[(*link)->count++] = (struct charge){ .client = client };
	*watched = client;
	futex_bump(nudges_of(*link));
}

void sentinels_mind_deadline(struct loop *loop, int64_t deadline)
{
	if (deadline && deadline < loop->sentinels.next_round) {
		loop->sentinels.next_round = deadline;
		futex_bump(&loop->handle.bus->nudges);
	}
}

void sentinels_stop(struct loop *loop)
{
	loop_lock(loop);
	loop->sentinels.stopping = true;
	loop_unlock(loop);
	for (struct sentinel *sentinel = loop->sentinels.first; sentinel;
	     sentinel = sentinel->next) {
		/* The one word that it sleeps on even without futex_waitv. */
		futex_bump(relay_of(sentinel));
		pthread_join(sentinel->thread, NULL);
	}
}

void sentinels_free(struct sentinels *sentinels)
{
	for (struct sentinel *next; sentinels->first; sentinels->first = next) {
		next = sentinels->first->next;
		free(sentinels->first);
	}
}
