/* Direct messages and the roster, from many threads. */
#include "scenario.h"

#define THREADS 3
#define SENDS 300

struct route {
	struct shmbus *from;
	uint64_t to;
	uint64_t count;
};

static void send_numbers(void *context, unsigned index)
{
	struct route *route = context;
	uint64_t data[8];

	for (uint64_t i = 0; i < route->count; i++) {
		fill_pattern(data, sizeof(data), i * THREADS + index);
		must_succeed(shmbus_send(route->from, route->to, data, sizeof(data), PATIENCE));
	}
}

static void expect_numbers(struct shmbus *bus, uint64_t count)
{
	uint64_t had[THREADS] = {};
	struct shmbus_event event;

	while (count--) {
		uint64_t number;

		must_succeed(shmbus_next_event(bus, &event, PATIENCE));
		must(event.type == SHMBUS_EVENT_DIRECT);
		number = *(const uint64_t *)event.message.data;
		must(has_pattern(event.message.data, event.message.size, number));
		must(number / THREADS == had[number % THREADS]++);
	}
}

SCENARIO(peers, many_threads_send_to_their_own_client)
{
	struct route route = { bus, shmbus_client_id(bus), SENDS };
	struct crew *crew = crew_start(THREADS, send_numbers, &route);

	expect_numbers(bus, THREADS * SENDS);
	crew_join(crew);
}

/* More than an inbox holds. */
#define FLOOD 20000

static void flood(void *routes, unsigned index)
{
	struct route *route = (struct route *)routes + index;
	struct shmbus_channel *channel;

	must_succeed(shmbus_peer_open(route->from, route->to, &channel));
	for (uint64_t i = 0; i < route->count; i++) {
		uint64_t number;

		fill_pattern(&number, sizeof(number), i * THREADS);
		must_succeed(shmbus_post(channel, &number, sizeof(number), PATIENCE));
	}
	shmbus_channel_close(channel);
}

SCENARIO(peers, inboxes_are_set_aside_by_threads_that_flood_each_other)
{
	struct shmbus *other = open_bus();
	struct route routes[] = { { bus, shmbus_client_id(other), FLOOD },
				  { other, shmbus_client_id(bus), FLOOD } };
	struct crew *crew = crew_start(2, flood, routes);

	/* Each sender sets its own client's inbox aside while it waits, as this takes from it. */
	crew_await_sleep(crew);
	expect_numbers(bus, FLOOD);
	expect_numbers(other, FLOOD);
	crew_join(crew);
	shmbus_close(other);
}

#define VISITS 15

/* It stays until it has been greeted, so that the host cannot miss it. */
static void visit(void *, unsigned)
{
	for (int i = 0; i < VISITS; i++) {
		struct shmbus *own = open_bus();
		struct shmbus_event event;

		must_succeed(shmbus_next_event(own, &event, PATIENCE));
		must(event.type == SHMBUS_EVENT_DIRECT);
		must(*(const uint64_t *)event.message.data == shmbus_client_id(own));
		shmbus_close(own);
	}
}

SCENARIO(peers, clients_come_and_go)
{
	struct shmbus_event event;
	int joined = 0, ended = 0;
	struct crew *crew;

	must_succeed(shmbus_peer_watch(bus, NULL));
	crew = crew_start(THREADS, visit, NULL);
	while (ended < THREADS * VISITS) {
		must_succeed(shmbus_next_event(bus, &event, PATIENCE));
		if (event.type == SHMBUS_EVENT_PEER_JOINED) {
			joined++;
			must_succeed(shmbus_send(bus, event.peer->client, &event.peer->client,
						 sizeof(event.peer->client), PATIENCE));
		} else {
			must(event.type == SHMBUS_EVENT_PEER_LEFT && ++ended <= joined);
		}
	}
	crew_join(crew);
}
