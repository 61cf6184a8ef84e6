/* Whatever goes missing, a gap stands in its place. */
#include "network.h"

#include <netinet/in.h>
#include <stdatomic.h>

/* Well above what a bridge keeps in either direction, together with the sockets and the channel. */
#define FLOOD_MESSAGES 1200
#define FLOOD_SIZE (256 * KIB)
#define MACHINES 3

SUITE(loss);

static void flood(struct shmbus_channel *sender)
{
	for (uint64_t i = 0; i < FLOOD_MESSAGES; i++)
		must_succeed(post_pattern(sender, FLOOD_SIZE, i, PATIENCE));
}

static void require_bounded_memory([[maybe_unused]] const struct child *bridge)
{
#ifndef __SANITIZE_ADDRESS__ /* it keeps what has been freed */
	must(private_memory(bridge) < 128 * MIB);
#endif
}

/* Each hole in the flood, one at its end too, has a gap. Returns how many messages are missing. */
static uint64_t read_flood(struct shmbus_channel *listener, struct shmbus_channel *sender)
{
	uint64_t next = 0, arrived = 0;
	bool had_gap = false;

	while (next <= FLOOD_MESSAGES) {
		struct shmbus_message message;
		int rc = shmbus_receive(listener, &message, 100 * MILLISECOND);
		uint64_t number;

		/* An end marker can be dropped like any message. */
		if (rc == -ETIMEDOUT) {
			must_succeed(post_pattern(sender, FLOOD_SIZE, FLOOD_MESSAGES, PATIENCE));
			continue;
		}
		had_gap |= rc == -EOVERFLOW;
		if (rc == -EOVERFLOW)
			continue;
		must_succeed(rc);
		number = *(const uint64_t *)message.data;
		must(message.size == FLOOD_SIZE && has_pattern(message.data, FLOOD_SIZE, number));
		must(number == next || (number > next && had_gap));
		next = number + 1;
		arrived++;
		had_gap = false;
	}
	return next - arrived;
}

TEST(loss, what_is_posted_while_the_broker_is_down_arrives_after_a_gap)
{
	struct shmbus_channel *a = open_listener("a", "news"), *b = open_listener("b", "news");
	struct child *broker = start_broker(""), *bridge = start_bridge("a", "news");

	start_bridge("b", "news");
	kill_child(broker);
	await_contents("a.err", "trying again");
	post_text(a, "meanwhile");
	stop_child(bridge);
	start_broker("");
	await_bridging("b", 2);
	resume_child(bridge);
	must(expect_text_after_gaps(b, "meanwhile") == 1);
	post_text(b, "back");
	must(expect_text_after_gaps(a, "back") == 1);
}

TEST(loss, a_bridge_waits_for_a_broker_that_starts_later)
{
	struct shmbus_channel *a = open_listener("a", "news"), *b = open_listener("b", "news");

	kill_child(start_broker(""));
	start_standby("a", "news");
	start_standby("b", "news");
	await_contents("a.err", "cannot connect to nats://127.0.0.1:");
	await_contents("b.err", "trying again");
	start_broker("");
	await_bridging("a", 1);
	await_bridging("b", 1);
	post_text(a, "hello");
	expect_text(b, "hello");
}

static void die_during_a_login(void *argument)
{
	static const char greeting[] = "INFO {\"proto\":1,\"max_payload\":1024}\r\n";
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons((uint16_t)strtol(argument, NULL, 10)),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int door = socket(AF_INET, SOCK_STREAM, 0), client;
	char login[KIB];

	must_succeed(setsockopt(door, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	must(bind(door, (struct sockaddr *)&address, sizeof(address)) == 0 && listen(door, 1) == 0);
	say(0);
	client = accept(door, NULL, NULL);
	close(door);
	must(write(client, greeting, strlen(greeting)) > 0 &&
	     read(client, login, sizeof(login)) > 0);
}

TEST(loss, a_broker_that_dies_during_the_first_login_has_not_refused_it)
{
	struct child *dying;

	kill_child(start_broker(""));
	dying = spawn(die_during_a_login, getenv("PORT"));
	hear(dying);
	start_standby("a", "news");
	must(await_exit(dying) == 0);
	start_broker("");
	await_bridging("a", 1);
}

TEST(loss, a_dead_broker_blocks_no_sender_and_memory_is_bounded)
{
	struct shmbus_channel *sender = open_sender("a", "news"), *b = open_listener("b", "news");
	struct child *broker = start_broker(""), *bridge = start_bridge("a", "news");

	start_bridge("b", "news");
	kill_child(broker);
	flood(sender);
	require_bounded_memory(bridge);
	start_broker("");
	must(read_flood(b, sender) > 0);
	await_contents("a.err", "messages that the broker did not take in time");
}

TEST(loss, a_frozen_broker_blocks_no_sender_and_memory_is_bounded)
{
	struct shmbus_channel *sender = open_sender("a", "news"), *b = open_listener("b", "news");
	struct child *broker = start_broker(""), *bridge = start_bridge("a", "news");

	start_bridge("b", "news");
	stop_child(broker);
	flood(sender);
	require_bounded_memory(bridge);
	resume_child(broker);
	must(read_flood(b, sender) > 0);
}

TEST(loss, a_frozen_broker_does_not_keep_a_bridge_from_ending)
{
	struct child *broker = start_broker(""), *bridge = start_bridge("a", "news");

	stop_child(broker);
	must_succeed(post_pattern(open_sender("a", "news"), SHMBUS_MESSAGE_MAX, 0, PATIENCE));
	must_succeed(kill(bridge->pid, SIGTERM));
	must(await_exit(bridge) == 75);
	await_contents("a.err", "has not taken the last messages");
}

TEST(loss, a_bridge_that_ends_during_an_outage_says_what_it_drops)
{
	struct child *broker = start_broker(""), *bridge = start_bridge("a", "news");

	kill_child(broker);
	await_contents("a.err", "trying again");
	expect_output("seq 3 | busctl --bus a post news --lines", "");
	must_succeed(kill(bridge->pid, SIGTERM));
	must(await_exit(bridge) == 0);
	await_contents("a.err", "dropped 3 messages");
}

TEST(loss, a_slow_listener_gets_a_gap_and_memory_is_bounded)
{
	struct shmbus_channel *sender = open_sender("a", "news"), *b = open_listener("b", "news");
	struct child *bridge;

	start_broker("");
	start_bridge("a", "news");
	bridge = start_bridge("b", "news");
	flood(sender);
	require_bounded_memory(bridge);
	must(read_flood(b, sender) > 0);
}

TEST(loss, a_slow_listener_holds_up_no_other_channel_and_no_exit)
{
	struct shmbus_channel *other = open_listener("b", "other");
	struct child *bridge;

	start_broker("");
	start_bridge("a", "news other");
	bridge = start_bridge("b", "news other");
	open_listener("b", "news");
	expect_output("seq 50000 | busctl --bus a post news --lines", "");
	post_text(open_sender("a", "other"), "through");
	expect_text(other, "through");
	must_succeed(kill(bridge->pid, SIGTERM));
	must(await_exit(bridge) == 0);
}

TEST(loss, a_bridge_that_the_broker_drops_as_slow_gives_a_gap)
{
	struct shmbus_channel *sender = open_sender("a", "news"), *b = open_listener("b", "news");
	struct child *bridge;

	start_broker("max_pending: 2MB, write_deadline: \"100ms\"");
	start_bridge("a", "news");
	bridge = start_bridge("b", "news");
	stop_child(bridge);
	flood(sender);
	await_contents("broker.err", "Slow Consumer");
	resume_child(bridge);
	must(read_flood(b, sender) > 0);
}

TEST(loss, a_bridge_that_dies_with_no_successor_gives_a_gap)
{
	struct shmbus_channel *a = open_listener("a", "news"), *b = open_listener("b", "news");
	struct child *bridge;

	start_broker("");
	start_bridge("b", "news");
	bridge = start_bridge("a", "news");
	stop_child(bridge);
	post_text(a, "never sent");
	kill_child(bridge);
	expect_gap(b);
	await_contents("b.err", "has fallen silent");
}

TEST(loss, a_local_gap_is_passed_on_and_does_not_come_back)
{
	struct shmbus_channel *a = open_listener("a", "news"), *b = open_listener("b", "news");

	start_broker("");
	start_bridge("a", "news");
	start_bridge("b", "news");
	post_text(a, "before");
	must_succeed(shmbus_post_gap(a, 7, PATIENCE));
	post_text(a, "after");
	expect_text(b, "before");
	must(expect_gap(b) == 7);
	expect_text(b, "after");
	post_text(b, "reply");
	expect_text(a, "reply");
}

TEST(loss, a_message_that_the_other_bus_cannot_hold_is_a_gap)
{
	struct shmbus_options small = { .size = sizeof(small), .max_size = 8 * MIB };
	struct shmbus_channel *a = open_listener("a", "news"), *b;
	struct shmbus *bus;

	must_succeed(shmbus_open("b", &small, &bus));
	b = open_channel(CLOSE_LATER(shmbus_close, bus), "news", 0);
	start_broker("");
	start_bridge("a", "news");
	start_bridge("b", "news");
	must_succeed(post_pattern(a, SHMBUS_MESSAGE_MAX, 0, PATIENCE));
	post_text(a, "small");
	must(expect_text_after_gaps(b, "small") == 1);
	await_contents("b.err", "a gap of 1 or more on \"news\"");
}

struct traffic {
	/* By listener and then sender: the number after the last one received. */
	atomic_uint_fast64_t next[MACHINES][MACHINES];
	atomic_uint_fast64_t posted[MACHINES];
	unsigned starting;
};

static void stream_numbers(void *argument)
{
	struct traffic *traffic = argument;
	uint64_t self = traffic->starting;
	struct shmbus_channel *sender = open_sender((char[]){ (char)('a' + self), '\0' }, "news");

	say(0);
	for (uint64_t number = 0;; traffic->posted[self] = ++number) {
		must_succeed(shmbus_post(sender, (uint64_t[]){ self, number }, 16, PATIENCE));
		if (number % 50 == 0)
			yield_briefly();
	}
}

static void check_numbers(void *argument)
{
	struct traffic *traffic = argument;
	unsigned self = traffic->starting;
	struct shmbus_channel *listener =
		open_listener((char[]){ (char)('a' + self), '\0' }, "news");
	uint64_t gaps = 0, gaps_at_last[MACHINES] = {};

	say(0);
	for (;;) {
		struct shmbus_message message;
		int rc = shmbus_receive(listener, &message, PATIENCE);
		uint64_t from, number, due;

		gaps += rc == -EOVERFLOW;
		if (rc == -EOVERFLOW)
			continue;
		must(rc == 0 && message.size == 16);
		from = ((const uint64_t *)message.data)[0];
		number = ((const uint64_t *)message.data)[1];
		due = traffic->next[self][from];
		must(number == due || (number > due && from != self && gaps > gaps_at_last[from]));
		traffic->next[self][from] = number + 1;
		gaps_at_last[from] = gaps;
	}
}

static void await_flow(struct traffic *traffic)
{
	for (unsigned from = 0; from < MACHINES; from++) {
		uint64_t goal = traffic->posted[from] + 1000;

		for (unsigned to = 0; to < MACHINES; to++)
			EVENTUALLY(traffic->next[to][from] > goal);
	}
}

TEST(loss, three_buses_stream_while_the_broker_and_each_bridge_are_killed)
{
	struct traffic *traffic = shared_memory(sizeof(*traffic));
	struct child *broker = start_broker(""), *live[MACHINES], *standby[MACHINES];

	for (unsigned i = 0; i < MACHINES; i++) {
		traffic->starting = i;
		hear(spawn(check_numbers, traffic));
		live[i] = start_bridge((char[]){ (char)('a' + i), '\0' }, "news");
	}
	for (unsigned i = 0; i < MACHINES; i++) {
		traffic->starting = i;
		hear(spawn(stream_numbers, traffic));
	}
	for (unsigned round = 0; round < 2 * MACHINES; round++) {
		unsigned victim = round % MACHINES;
		const char job[] = { (char)('a' + victim), (char)('0' + round), '\0' };

		standby[victim] = start_standby(job, "news");
		await_flow(traffic);
		if (round % 2)
			kill_child(broker);
		kill_child(live[victim]);
		live[victim] = standby[victim];
		if (round % 2)
			broker = start_broker("");
		await_flow(traffic);
	}
}
