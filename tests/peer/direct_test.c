/* Messages to one client. */
#include "test.h"

SUITE(direct);

#define FLOOD (3 * (uint64_t)RING_POSTS)

static void expect_direct(struct shmbus *bus, size_t size, uint64_t number)
{
	struct shmbus_message message = poll_event(bus, SHMBUS_EVENT_DIRECT).message;

	must(message.size == size && has_pattern(message.data, size, number));
}

static void count_channel(void *count, const struct shmbus_channel_info *channel)
{
	*(int *)count += channel->name != NULL;
}

TEST(direct, only_the_recipient_gets_it_though_it_had_never_asked_for_events)
{
	struct shmbus *sender = disown(open_bus()), *recipient = open_bus(),
		      *bystander = open_bus();
	uint64_t id = shmbus_client_id(sender);
	struct shmbus_event event;
	int channels = 0;

	expect_no_event(bystander);
	must_succeed(shmbus_send(sender, shmbus_client_id(recipient), "a private matter", 16, 0));
	shmbus_close(sender);
	must_succeed(shmbus_channel_query(bystander, count_channel, &channels));
	cr_assert_eq(channels, 0);
	event = expect_event(recipient, SHMBUS_EVENT_DIRECT);
	cr_assert(event.message.sender == id && !event.channel);
	cr_assert_arr_eq(event.message.data, "a private matter", 16);
	expect_no_event(bystander);
	must_succeed(shmbus_send(recipient, shmbus_client_id(recipient), NULL, 0, 0));
	expect_direct(recipient, 0, 0);
}

TEST(direct, a_full_inbox_holds_the_sender_back_and_loses_nothing)
{
	struct shmbus *recipient = open_bus();
	struct shmbus_channel *channel;
	uint64_t count = 0;
	int rc;

	must_succeed(shmbus_peer_open(open_bus(), shmbus_client_id(recipient), &channel));
	must_succeed(post_pattern(channel, SHMBUS_MESSAGE_MAX, 1, 0));
	while ((rc = post_pattern(channel, 100, count, 0)) == 0)
		count++;
	must_fail(rc, EAGAIN, "the inbox of client");
	shmbus_channel_close(channel);
	expect_direct(recipient, SHMBUS_MESSAGE_MAX, 1);
	for (uint64_t i = 0; i < count; i++)
		expect_direct(recipient, 100, i);
	expect_no_event(recipient);
}

static void say_id(void *)
{
	say((int64_t)shmbus_client_id(open_bus()));
	stay();
}

static void send_until_refused(void *recipient)
{
	struct shmbus *bus = open_bus();
	int rc;

	while (shmbus_send(bus, *(uint64_t *)recipient, "x", 1, 0) == 0)
		;
	say(0);
	rc = shmbus_send(bus, *(uint64_t *)recipient, "x", 1, PATIENCE);
	must_fail(rc, ESRCH, "has died");
}

TEST(direct, a_recipient_that_is_not_there_is_a_clear_error)
{
	struct shmbus *bus = open_bus(), *leaver = disown(open_bus());
	struct child *mortal = spawn(say_id, NULL), *blocked;
	uint64_t left = shmbus_client_id(leaver), dead = (uint64_t)hear(mortal);
	const uint64_t unknown[] = { 0, 1, 4095, left + 4096, left + 100, UINT64_MAX };
	struct shmbus_channel *channel;

	must_succeed(shmbus_peer_open(bus, left, &channel));
	shmbus_close(leaver);
	must_fail(shmbus_post(channel, "x", 1, 0), ESRCH, "has left");
	shmbus_channel_close(channel);
	must_fail(shmbus_send(bus, left, "x", 1, 0), ESRCH, "has left");
	for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
		must_fail(shmbus_send(bus, unknown[i], "x", 1, 0), ESRCH, "never had");
	hear(blocked = spawn(send_until_refused, &dead));
	await_futex_sleep(blocked->pid);
	kill_child(mortal);
	cr_assert_eq(await_exit(blocked), 0);
}

TEST(direct, a_later_client_never_gets_an_earlier_ones)
{
	struct shmbus *sender = open_bus();

	for (uint64_t i = 0; i < 300; i++) {
		struct shmbus *recipient = disown(open_bus());

		must_succeed(shmbus_send(sender, shmbus_client_id(recipient), &i, sizeof(i), 0));
		must_succeed(shmbus_send(sender, shmbus_client_id(recipient), "never read", 10, 0));
		expect_direct(recipient, sizeof(i), i);
		shmbus_close(recipient);
	}
	cr_assert_leq(bus_bytes(), (long long)MIB);
}

#define FLOODERS 3

/* Each sends everything before it reads anything, and they race to make one another's inboxes. */
static void flood_the_others(void *ids)
{
	const uint64_t *clients = ids;
	struct shmbus *bus = open_bus();
	uint64_t next[FLOODERS] = {}, data[3];

	say((int64_t)shmbus_client_id(bus));
	await_cue();
	for (uint64_t number = 0; number < FLOOD; number++) {
		fill_pattern(data, sizeof(data), number);
		for (int i = 0; i < FLOODERS; i++)
			must_succeed(shmbus_send(bus, clients[i], data, sizeof(data), PATIENCE));
	}
	for (uint64_t count = 0; count < FLOODERS * FLOOD; count++) {
		struct shmbus_message message = expect_event(bus, SHMBUS_EVENT_DIRECT).message;

		for (int i = 0; i < FLOODERS; i++)
			must(message.sender != clients[i] ||
			     has_pattern(message.data, sizeof(data), next[i]++));
	}
	expect_no_event(bus);
}

TEST(direct, peers_that_flood_one_another_keep_order_and_do_not_deadlock)
{
	uint64_t *clients = shared_memory(FLOODERS * sizeof(*clients));
	struct child *flooders[FLOODERS];

	for (int i = 0; i < FLOODERS; i++)
		clients[i] = (uint64_t)hear(flooders[i] = spawn(flood_the_others, clients));
	for (int i = 0; i < FLOODERS; i++)
		tell(flooders[i]);
	for (int i = 0; i < FLOODERS; i++)
		cr_assert_eq(await_exit(flooders[i]), 0);
}
