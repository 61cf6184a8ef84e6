/* Who gets a post, and what they get. */
#include "test.h"

SUITE(delivery);

static struct shmbus_channel *sender, *listener;

static void open_pair(void)
{
	sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	listener = open_channel(open_bus(), "news", 0);
}

TEST(delivery, a_post_reaches_every_handle_but_its_own)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *one = open_channel(bus, "news", 0),
			      *two = open_channel(bus, "news", 0);
	struct shmbus_channel *three = open_channel(open_bus(), "news", 0);
	struct shmbus_channel *elsewhere = open_channel(bus, "weather", 0);

	post_text(one, "A");
	post_text(three, "B");
	post_text(two, "C");
	expect_text(one, "B");
	expect_text(one, "C");
	expect_text(two, "A");
	expect_text(two, "B");
	expect_text(three, "A");
	expect_text(three, "C");
	expect_silence(one);
	expect_silence(two);
	expect_silence(three);
	expect_silence(elsewhere);
}

TEST(delivery, recipients_are_fixed_when_the_post_is_made)
{
	struct shmbus_channel *late;

	open_pair();
	post_text(sender, "before the late one opened");
	late = open_channel(open_bus(), "news", 0);
	post_text(sender, "after");
	shmbus_channel_close(disown(sender));
	expect_text(late, "after");
	expect_text(listener, "before the late one opened");
	expect_text(listener, "after");
}

TEST(delivery, a_message_has_its_sender_and_a_rising_sequence)
{
	struct shmbus *bus = open_bus();
	struct shmbus_message first, second;

	open_pair();
	post_text(open_channel(bus, "news", SHMBUS_POST_ONLY), "one");
	post_text(sender, "two");
	first = receive(listener);
	second = receive(listener);
	cr_assert_eq(first.sender, shmbus_client_id(bus));
	cr_assert_neq(second.sender, first.sender);
	cr_assert_eq(second.sequence, first.sequence + 1);
}

TEST(delivery, every_size_up_to_the_limit_arrives_whole)
{
	open_pair();
	for (size_t size = 0; size <= 600; size++)
		must_succeed(post_pattern(sender, size, size, 0));
	for (size_t size = 0; size <= 600; size++)
		cr_assert_eq((uintptr_t)expect_pattern(listener, size, size).data % 8, 0);
	for (size_t power = KIB; power <= SHMBUS_MESSAGE_MAX; power *= 2) {
		for (size_t size = power - 1; size <= MIN(power + 1, SHMBUS_MESSAGE_MAX); size++) {
			must_succeed(post_pattern(sender, size, size, 0));
			expect_pattern(listener, size, size);
		}
	}
	must_fail(post_pattern(sender, SHMBUS_MESSAGE_MAX + 1, 0, 0), EMSGSIZE, "16 MiB");
	must_fail(shmbus_post(sender, "x", SIZE_MAX, 0), EMSGSIZE, "16 MiB");
	must_fail(shmbus_post(sender, NULL, 1, 0), EINVAL, "NULL");
	expect_silence(listener);
}

TEST(delivery, data_stays_valid_until_the_next_receive)
{
	const size_t sizes[] = { 8, 100, 100 * KIB };

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		struct shmbus_message message;

		sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY | SHMBUS_OVERRUN);
		listener = open_channel(open_bus(), "news", 0);
		must_succeed(post_pattern(sender, sizes[i], 1, 0));
		message = receive(listener);
		for (size_t posted = 0; posted < MIN(3 * (size_t)RING_POSTS, 100 * MIB / sizes[i]);
		     posted++)
			must_succeed(post_pattern(sender, sizes[i], 2, 0));
		cr_assert(has_pattern(message.data, sizes[i], 1));
		close_all();
	}
}

TEST(delivery, a_batch_arrives_as_its_messages)
{
	struct shmbus_payload batch[] = { { "one", 3 }, { NULL, 0 }, { "the third message", 17 } };
	uint64_t sequence = 0;

	open_pair();
	must_succeed(shmbus_post_batch(sender, batch, 0, 0));
	must_succeed(shmbus_post_batch(sender, batch, G_N_ELEMENTS(batch), 0));
	post_text(sender, "after");
	for (size_t i = 0; i < G_N_ELEMENTS(batch); i++) {
		struct shmbus_message message = receive(listener);

		sequence = i ? sequence : message.sequence;
		cr_assert(message.index == i && message.sequence == sequence);
		cr_assert_eq(message.size, batch[i].size);
		cr_assert(!message.size || memcmp(message.data, batch[i].data, message.size) == 0);
	}
	expect_text(listener, "after");
}

TEST(delivery, a_batch_is_posted_whole_or_not_at_all)
{
	g_autofree char *data = g_malloc(MIB);
	struct shmbus_payload batch[16];

	open_pair();
	fill_pattern(data, MIB, 5);
	for (size_t i = 0; i < G_N_ELEMENTS(batch); i++)
		batch[i] = (struct shmbus_payload){ data, MIB };
	must_fail(shmbus_post_batch(sender, batch, 16, 0), EMSGSIZE, "16 MiB");
	expect_silence(listener);
	must_succeed(shmbus_post_batch(sender, batch, 15, 0));
	for (int i = 0; i < 15; i++)
		expect_pattern(listener, MIB, 5);
	expect_silence(listener);
}

TEST(delivery, a_reservation_takes_its_place_when_committed)
{
	const size_t sizes[] = { 0, 5, 100, MIB };
	struct shmbus_channel *other;
	void *room;

	open_pair();
	other = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		must_succeed(shmbus_reserve(sender, sizes[i] + 10, 0, &room));
		fill_pattern(room, sizes[i], i);
		post_text(other, "overtakes");
		must_fail(shmbus_post(sender, "x", 1, 0), EBUSY, "reservation");
		must_fail(shmbus_commit(sender, sizes[i] + 11, 0), EINVAL, "reservation of");
		must_succeed(shmbus_commit(sender, sizes[i], 0));
		expect_text(listener, "overtakes");
		expect_pattern(listener, sizes[i], i);
		must_succeed(shmbus_reserve(sender, sizes[i], 0, &room));
		shmbus_abandon(sender);
		must_fail(shmbus_commit(sender, 0, 0), EINVAL, "no reservation");
		expect_silence(listener);
	}
}

TEST(delivery, a_post_only_handle_cannot_receive_and_holds_nobody_back)
{
	struct shmbus_channel *other = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	struct shmbus_message message;

	sender = open_channel(open_bus(), "news", 0);
	for (int i = 0; i < 3 * RING_POSTS; i++)
		must_succeed(post_pattern(sender, 1000, 0, 0));
	must_fail(shmbus_receive(other, &message, 0), EBADF, "SHMBUS_POST_ONLY");
	expect_silence(sender);
}

static void answer_each_listener(void *)
{
	struct shmbus_channel *channel = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	for (uint64_t number = 0;; number++) {
		await_cue();
		must_succeed(post_pattern(channel, 24, number, PATIENCE));
	}
}

TEST(delivery, a_post_only_handle_alone_keeps_its_channel_from_being_reused)
{
	struct shmbus *bus = open_bus();

	sender = open_channel(bus, "news", SHMBUS_POST_ONLY);
	for (int i = 0; i < 20; i++)
		open_channel(bus, (char[]){ (char)('a' + i), 0 }, 0);
	listener = open_channel(bus, "news", 0);
	post_text(sender, "still here");
	expect_text(listener, "still here");
}

TEST(delivery, a_post_made_as_soon_as_open_returns_is_delivered)
{
	struct child *poster = spawn(answer_each_listener, NULL);
	struct shmbus *bus = open_bus();

	for (uint64_t number = 0; number < 2000; number++) {
		listener = disown(open_channel(bus, "news", 0));
		tell(poster);
		expect_pattern(listener, 24, number);
		shmbus_channel_close(listener);
	}
}
