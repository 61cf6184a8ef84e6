#include "worker.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#define EVENTS_AT_ONCE 20000

void worker_require(bool condition, const char *what, int line)
{
	if (condition)
		return;
	dprintf(STDERR_FILENO, "worker, line %d: %s (last error: %s)\n", line, what,
		shmbus_last_error());
	_exit(1);
}

static void note_event(struct worker *worker, const struct shmbus_event *event)
{
	if (event->channel)
		messages_note(worker, GPOINTER_TO_UINT(event->context), &event->message);
	else if (event->type == SHMBUS_EVENT_DIRECT)
		messages_note(worker, shmbus_client_id(worker->bus), &event->message);
	else if (event->change)
		values_note(worker, event->change);
	else if (event->reply)
		calls_note(event);
	else if (event->server)
		calls_serve(worker, event);
	else if (event->leader)
		locks_note_leader(event->leader);
	else if (event->type == SHMBUS_EVENT_PEER_JOINED)
		worker->peers[roll(worker, G_N_ELEMENTS(worker->peers))] = event->peer->client;
	else if (event->peer)
		history_add(SAW_END, event->peer->client, event->type == SHMBUS_EVENT_PEER_LEFT, 0,
			    0);
	else
		locks_note(worker, event);
}

static void take_events(struct worker *worker)
{
	struct shmbus_event event;

	for (int taken = 0; taken < EVENTS_AT_ONCE; taken++) {
		uint64_t before = history_now();
		int rc = shmbus_next_event(worker->bus, &event,
					   taken ? 0 : roll_timeout(worker) / 8);

		REQUIRE(rc == 0 || rc == -EAGAIN || rc == -ETIMEDOUT);
		if (rc == 0) {
			note_event(worker, &event);
			continue;
		}
		history_add(DRAINED, shmbus_client_id(worker->bus), before, 0, 0);
		for (unsigned i = 0; i < CHANNELS; i++)
			if (worker->channels[i].watched)
				history_add(DRAINED, i, before, 0, 0);
		return;
	}
}

/* Names of its own, which come and go, so that the tables' entries are recycled all the time. */
static void use_private_names(struct worker *worker)
{
	g_autofree char *padding = g_strnfill(roll(worker, 2) * 200, '.');
	g_autofree char *name =
		g_strdup_printf("%u.%u%s", worker->number, roll(worker, 4), padding);
	struct shmbus_channel *one, *other;
	struct shmbus_lock *lock, *rival;
	struct shmbus_message message;

	REQUIRE(shmbus_channel_open(worker->bus, name, NULL, &one) == 0);
	REQUIRE(shmbus_channel_open(worker->bus, name, NULL, &other) == 0);
	REQUIRE(shmbus_post(one, name, strlen(name), 0) == 0);
	REQUIRE(shmbus_receive(other, &message, 0) == 0);
	REQUIRE(message.size == strlen(name) && memcmp(message.data, name, message.size) == 0);
	REQUIRE(shmbus_receive(other, &message, 0) == -EAGAIN);
	REQUIRE(shmbus_lock_open(worker->bus, name, &lock) == 0);
	REQUIRE(shmbus_lock_open(worker->bus, name, &rival) == 0);
	REQUIRE(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, 0, NULL) == 0);
	REQUIRE(shmbus_lock_acquire(rival, SHMBUS_SHARED, 0, NULL) == -EAGAIN);
	shmbus_lock_close(rival);
	shmbus_lock_close(lock);
	shmbus_channel_close(one);
	shmbus_channel_close(other);
}

/* Its doorbell keeps its fine bits afterwards. */
static void crowd_doorbell(struct worker *worker)
{
	struct shmbus_channel *idle[520];

	for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
		REQUIRE(shmbus_channel_open(worker->bus, "idle", NULL, &idle[i]) == 0 &&
			shmbus_channel_watch(idle[i], NULL) == 0);
	for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
		shmbus_channel_close(idle[i]);
}

static void print_problem(void *, const char *problem)
{
	dprintf(STDERR_FILENO, "%s\n", problem);
}

static void take_step(struct worker *worker)
{
	unsigned dice = roll(worker, 1440);

	if (dice < 200)
		messages_post(worker);
	else if (dice < 380)
		messages_receive(worker);
	else if (dice < 540)
		take_events(worker);
	else if (dice < 600)
		messages_send(worker);
	else if (dice < 930)
		locks_step(worker);
	else if (dice < 965)
		messages_reopen(worker);
	else if (dice < 999)
		use_private_names(worker);
	else if (dice < 1000)
		REQUIRE(shmbus_check(worker->bus, print_problem, NULL) == 0);
	else if (dice < 1300)
		values_step(worker);
	else if (dice < 1400)
		calls_step(worker);
	else
		database_step(worker);
}

void worker_run(unsigned number, guint32 seed, bool takes_turns, const volatile int *ending)
{
	struct worker worker = { .number = number, .random = g_rand_new_with_seed(seed) };

	history_begin(number);
	REQUIRE(shmbus_open(NULL, NULL, &worker.bus) == 0);
	history_add(JOINED, shmbus_client_id(worker.bus), 0, 0, 0);
	REQUIRE(shmbus_peer_watch(worker.bus, NULL) == 0);
	REQUIRE(roll(&worker, 2) || shmbus_event_fd(worker.bus) >= 0);
	locks_open(&worker);
	values_open(&worker);
	calls_open(&worker);
	database_open(&worker);
	for (int i = 0; i < CHANNELS; i++)
		messages_reopen(&worker);
	while (!*ending && !history_is_nearly_full() && roll(&worker, 2000)) {
		take_step(&worker);
		if (!roll(&worker, 2000))
			crowd_doorbell(&worker);
		if (takes_turns)
			sched_yield();
	}
	take_events(&worker);
	history_add(LEAVING, 0, 0, 0, 0);
	/* Either order is allowed. */
	if (roll(&worker, 2))
		shmbus_close(g_steal_pointer(&worker.bus));
	database_close(&worker);
	calls_close(&worker);
	values_close(&worker);
	locks_close(&worker);
	messages_close(&worker);
	shmbus_close(worker.bus);
}
