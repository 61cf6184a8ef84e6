/* shmbus_close() while other threads are in calls. */
#include "scenario.h"

#define ROUNDS 10

enum wait { RECEIVE, ACQUIRE, LEAD, FOLLOW, NEXT_EVENT, WAIT_COUNT };

static void note_stop(void *stopped)
{
	*(bool *)stopped = true;
}

/* Each closes its own handle, while the bus is still being closed. */
static void wait_for_shutdown(void *bus, unsigned wait)
{
	struct shmbus_channel *channel = wait == RECEIVE ? open_channel(bus, "quiet", 0) : NULL;
	struct shmbus_lock *lock = wait == ACQUIRE ? open_lock(bus, "held") : NULL;
	struct shmbus_election *election = wait == LEAD ? open_election(bus, "led") : NULL;
	bool stopped = false;
	struct shmbus_leader_callbacks callbacks = { .size = sizeof(callbacks),
						     .stop = note_stop,
						     .context = &stopped };
	struct shmbus_event event;
	int rc;

	if (wait == RECEIVE)
		rc = shmbus_receive(channel, &event.message, PATIENCE);
	else if (wait == ACQUIRE)
		rc = shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL);
	else if (wait == LEAD)
		rc = shmbus_lead(election, &callbacks, PATIENCE);
	else if (wait == FOLLOW)
		rc = shmbus_leader_watch(bus, "unled", &(struct shmbus_leader){}, PATIENCE);
	else
		rc = shmbus_next_event(bus, &event, PATIENCE);
	must(rc == -ESHUTDOWN && stopped == (wait == LEAD));
	shmbus_channel_close(channel);
	shmbus_lock_close(lock);
	shmbus_election_close(election);
}

SCENARIO(closing, every_kind_of_wait_ends)
{
	struct shmbus_lock *held = open_lock(bus, "held");

	must_succeed(shmbus_lock_acquire(held, SHMBUS_EXCLUSIVE, 0, NULL));
	for (int round = 0; round < ROUNDS; round++) {
		struct shmbus *doomed = open_bus();
		struct crew *crew = crew_start(WAIT_COUNT, wait_for_shutdown, doomed);

		crew_await_sleep(crew);
		shmbus_close(doomed);
		crew_join(crew);
	}
	shmbus_lock_close(held);
}

#define WORKERS 3

struct workshop {
	struct shmbus *bus;
	pthread_barrier_t under_way;
};

static int work_once(struct shmbus_channel *channel, struct shmbus_lock *lock, bool requests)
{
	int rc = shmbus_post(channel, &(char[64]){}, 64, PATIENCE);

	if (rc == 0)
		rc = requests ? shmbus_lock_request(lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL)
			      : shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL);
	return rc == 0 ? shmbus_lock_release(lock) : rc;
}

static void work_until_shutdown(void *context, unsigned index)
{
	struct workshop *workshop = context;
	struct shmbus_channel *channel = open_channel(workshop->bus, "news", SHMBUS_POST_ONLY);
	struct shmbus_lock *lock = open_lock(workshop->bus, "l");
	int rc;

	must_succeed(work_once(channel, lock, index % 2));
	pthread_barrier_wait(&workshop->under_way);
	while ((rc = work_once(channel, lock, index % 2)) == 0)
		;
	must(rc == -ESHUTDOWN);
	shmbus_channel_close(channel);
	shmbus_lock_close(lock);
}

SCENARIO(closing, busy_handles_stop_and_leave_the_lock_free)
{
	struct shmbus_lock *lock = open_lock(bus, "l");

	for (int round = 0; round < 3 * ROUNDS; round++) {
		struct workshop workshop = { .bus = open_bus() };
		struct crew *crew;

		must_succeed(pthread_barrier_init(&workshop.under_way, NULL, WORKERS + 1));
		crew = crew_start(WORKERS, work_until_shutdown, &workshop);
		pthread_barrier_wait(&workshop.under_way);
		shmbus_close(workshop.bus);
		crew_join(crew);
		must_succeed(pthread_barrier_destroy(&workshop.under_way));
		must_succeed(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, 0, NULL));
		must_succeed(shmbus_lock_release(lock));
	}
	shmbus_lock_close(lock);
}
