/* One thread takes a client's events, while its sentinels and other threads make them. */
#include "scenario.h"

#include <poll.h>
#include <semaphore.h>

#define THREADS 3

/* As an event loop does, which waits only on the descriptor. */
static struct shmbus_event poll_event(struct shmbus *bus)
{
	struct pollfd readable = { shmbus_event_fd(bus), POLLIN, 0 };
	struct shmbus_event event;
	int rc;

	while ((rc = shmbus_next_event(bus, &event, 0)) == -EAGAIN)
		must(poll(&readable, 1, (int)(PATIENCE / 1000000)) == 1);
	must(rc == 0);
	return event;
}

#define REQUESTS 150

struct requester {
	struct shmbus *bus;
	sem_t answered;
	/* By the thread that takes events. */
	struct shmbus_event answer;
};

static void make_requests(void *requesters, unsigned index)
{
	struct requester *self = (struct requester *)requesters + index;
	struct shmbus_lock *lock = open_lock(self->bus, "l");

	for (int round = 0; round < REQUESTS; round++) {
		bool cancels = round % 3 == 1, expires = round % 3 == 2;

		must_succeed(shmbus_lock_request(
			lock, SHMBUS_EXCLUSIVE, expires ? 50 * MICROSECOND : SHMBUS_FOREVER, self));
		if (cancels)
			shmbus_lock_cancel(lock);
		must_succeed(sem_wait(&self->answered));
		must(self->answer.lock == lock);
		if (self->answer.type == SHMBUS_EVENT_GRANTED)
			must_succeed(shmbus_lock_release(lock));
		else
			must((cancels && self->answer.error == -ECANCELED) ||
			     (expires && self->answer.error == -ETIMEDOUT));
	}
	shmbus_lock_close(lock);
}

SCENARIO(events, each_request_gets_one_answer)
{
	struct requester requesters[THREADS];
	struct shmbus_event event;
	uint64_t last_token = 0;
	struct crew *crew;

	for (int i = 0; i < THREADS; i++) {
		requesters[i].bus = bus;
		must_succeed(sem_init(&requesters[i].answered, false, 0));
	}
	crew = crew_start(THREADS, make_requests, requesters);
	for (int i = 0; i < THREADS * REQUESTS; i++) {
		struct requester *requester;

		event = poll_event(bus);
		must(event.type == SHMBUS_EVENT_REFUSED || event.grant.token > last_token);
		last_token = MAX(last_token, event.grant.token);
		requester = event.context;
		requester->answer = event;
		must_succeed(sem_post(&requester->answered));
	}
	crew_join(crew);
	must(shmbus_next_event(bus, &event, 0) == -EAGAIN);
}

static void withdraw_requests(void *bus, unsigned)
{
	for (int round = 0; round < REQUESTS; round++) {
		struct shmbus_lock *lock = open_lock(bus, "l");

		must_succeed(shmbus_lock_request(lock, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL));
		/* Whether or not the grant has been taken meanwhile. Closing does the same. */
		must(round % 2 || shmbus_lock_release(lock) == 0);
		shmbus_lock_close(lock);
	}
}

static void take_grants_until_cancelled(void *bus, unsigned)
{
	struct shmbus_event event;
	int rc;

	while ((rc = shmbus_next_event(bus, &event, PATIENCE)) == 0)
		must(event.type == SHMBUS_EVENT_GRANTED);
	must(rc == -ECANCELED);
}

SCENARIO(events, requests_are_withdrawn_as_they_are_granted)
{
	struct crew *taker = crew_start(1, take_grants_until_cancelled, bus);
	struct shmbus_lock *lock = open_lock(bus, "l");

	crew_join(crew_start(THREADS, withdraw_requests, bus));
	shmbus_event_cancel(bus);
	crew_join(taker);
	must_succeed(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, 0, NULL));
	shmbus_lock_close(lock);
}

#define POSTS 1000

struct feeds {
	struct shmbus *bus;
	uint64_t had[THREADS];
};

static void watch_and_feed(void *context, unsigned index)
{
	struct feeds *feeds = context;
	char name[] = { (char)('a' + index), 0 };
	struct shmbus_channel *watched = open_channel(feeds->bus, name, 0);
	struct shmbus_channel *sender = open_channel(feeds->bus, name, SHMBUS_POST_ONLY);
	uint64_t data[8];

	/* From here it is the other thread's, which closes it. */
	must_succeed(shmbus_channel_watch(watched, &feeds->had[index]));
	for (uint64_t number = 0; number < POSTS; number++) {
		fill_pattern(data, sizeof(data), number);
		must_succeed(shmbus_post(sender, data, sizeof(data), PATIENCE));
	}
	shmbus_channel_close(sender);
}

SCENARIO(events, channels_are_watched_from_other_threads)
{
	struct feeds feeds = { .bus = bus };
	struct crew *crew = crew_start(THREADS, watch_and_feed, &feeds);

	for (int i = 0; i < THREADS * POSTS; i++) {
		struct shmbus_event event = poll_event(bus);
		uint64_t *had = event.context;

		must(event.type == SHMBUS_EVENT_MESSAGE);
		must(has_pattern(event.message.data, event.message.size, (*had)++));
		if (*had == POSTS)
			shmbus_channel_close(event.channel);
	}
	crew_join(crew);
}
