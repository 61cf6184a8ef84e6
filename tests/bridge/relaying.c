/* What arrives while nothing goes wrong. */
#include "network.h"

#define MACHINES_MAX 10

SUITE(relaying);

TEST(relaying, busctl_on_three_buses)
{
	struct child *b, *c;

	start_broker("");
	start_bridge("a", "news");
	start_bridge("b", "news");
	start_bridge("c", "news news");
	b = start_listening("b-listen", "busctl --bus b listen news --count 50000");
	c = start_listening("c-listen", "busctl --bus c listen news --count 50000");
	expect_output("seq 50000 | busctl --bus a post news --lines", "");
	must(await_exit(b) == 0 && await_exit(c) == 0);
	expect_output("cmp <(seq 50000) b-listen.out && cmp b-listen.out c-listen.out && "
		      "cat a.err b.err c.err b-listen.err",
		      "bridging\nbridging\nbridging\nlistening\n");
}

struct numbered {
	uint32_t machine;
	uint32_t number;
};

static void expect_round(struct shmbus_channel *listener, uint32_t machines, uint32_t first,
			 uint32_t count)
{
	uint32_t seen[MACHINES_MAX] = {};

	for (uint32_t i = 0; i < machines * count; i++) {
		const struct numbered *message = receive(listener).data;

		must(message->machine < machines &&
		     message->number == first + seen[message->machine]++);
	}
}

/* An echo of one round would arrive before some of the next. */
static void exchange(uint32_t machines)
{
	enum { ROUNDS = 3, EACH = 1000 };
	struct shmbus_channel *listeners[MACHINES_MAX], *senders[MACHINES_MAX];

	start_broker("");
	for (uint32_t i = 0; i < machines; i++) {
		const char name[] = { (char)('a' + i), '\0' };

		listeners[i] = open_listener(name, "news");
		senders[i] = open_sender(name, "news");
		start_bridge(name, "news");
	}
	for (uint32_t first = 0; first < ROUNDS * EACH; first += EACH) {
		for (uint32_t number = first; number < first + EACH; number++)
			for (uint32_t i = 0; i < machines; i++)
				must_succeed(shmbus_post(senders[i],
							 &(struct numbered){ i, number },
							 sizeof(struct numbered), PATIENCE));
		for (uint32_t i = 0; i < machines; i++)
			expect_round(listeners[i], machines, first, EACH);
	}
	for (uint32_t i = 0; i < machines; i++)
		expect_silence(listeners[i]);
}

TEST(relaying, two_buses_get_each_message_once_and_in_order)
{
	exchange(2);
}

TEST(relaying, ten_buses_get_each_message_once_and_in_order)
{
	exchange(MACHINES_MAX);
}

TEST(relaying, every_name_is_a_channel_of_its_own)
{
	g_autofree char *longest = g_strnfill(SHMBUS_NAME_MAX, '\xff');
	const char *names[] = { "",  "%", "a.b", "a%2Eb", "a.*",           "a.>", "*",   ">",
				".", " ", "a b", "-x",    "a\r\nPING\r\n", "é",   "u@h", longest };
	struct shmbus_channel *listeners[G_N_ELEMENTS(names)];
	g_autoptr(GString) arguments = g_string_new("--");

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *quoted = g_shell_quote(names[i]);

		g_string_append_printf(arguments, " %s", quoted);
		listeners[i] = open_listener("b", names[i]);
	}
	start_broker("");
	start_bridge("a", arguments->str);
	start_bridge("b", arguments->str);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		post_text(open_sender("a", names[i]), names[i]);
		expect_text(listeners[i], names[i]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		expect_silence(listeners[i]);
}

TEST(relaying, only_named_channels_cross_and_only_under_one_prefix)
{
	struct shmbus_channel *unnamed = open_listener("b", "local"),
			      *news = open_listener("b", "news");

	start_broker("");
	start_bridge("a", "news");
	start_bridge("b", "news local");
	start_bridge("c", "--subject-prefix staging.eu news");
	start_bridge("d", "--subject-prefix staging.eu news");
	post_text(open_sender("a", "local"), "private");
	{
		struct shmbus_channel *staged = open_listener("d", "news");

		post_text(open_sender("c", "news"), "staged");
		expect_text(staged, "staged");
	}
	post_text(open_sender("a", "news"), "public");
	expect_text(news, "public");
	expect_silence(unnamed);
}

static void cross_every_size(const char *configuration, size_t limit)
{
	struct shmbus_channel *listener = open_listener("b", "news"),
			      *sender = open_sender("a", "news");
	const size_t sizes[] = {
		0,          1,     8,         9,       limit - 53,         limit - 52,
		limit - 51, limit, limit + 1, 3 * MIB, SHMBUS_MESSAGE_MAX, 5
	};

	start_broker(configuration);
	start_bridge("a", "news");
	start_bridge("b", "news");
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		must_succeed(post_pattern(sender, sizes[i], i, PATIENCE));
	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		expect_pattern(listener, sizes[i], i);
}

TEST(relaying, messages_above_the_default_payload_limit_arrive)
{
	cross_every_size("", MIB);
}

TEST(relaying, messages_above_a_small_payload_limit_arrive)
{
	cross_every_size("max_payload: 1024", KIB);
}

TEST(relaying, large_messages_of_two_buses_do_not_mix)
{
	struct shmbus_channel *listener = open_listener("c", "news");
	uint64_t first;

	start_broker("max_payload: 1024");
	start_bridge("a", "news");
	start_bridge("b", "news");
	start_bridge("c", "news");
	must_succeed(post_pattern(open_sender("a", "news"), 8 * MIB, 0, PATIENCE));
	must_succeed(post_pattern(open_sender("b", "news"), 8 * MIB, 1, PATIENCE));
	{
		struct shmbus_message message = receive(listener);

		first = *(const uint64_t *)message.data;
		must(message.size == 8 * MIB && has_pattern(message.data, message.size, first));
	}
	expect_pattern(listener, 8 * MIB, !first);
}

TEST(relaying, formats_and_batches_are_kept)
{
	enum { BATCH = 300 };
	struct shmbus_channel *listener = open_listener("b", "news"),
			      *sender = open_sender("a", "news");
	static char filler[KIB];
	struct shmbus_payload batch[BATCH];
	uint64_t sequence = 0;

	start_broker("");
	start_bridge("a", "news");
	start_bridge("b", "news");
	for (size_t i = 0; i < BATCH; i++)
		batch[i] = (struct shmbus_payload){ filler, KIB - i };
	for (enum shmbus_format format = SHMBUS_PLAIN; format <= SHMBUS_CLONE; format++) {
		must_succeed(shmbus_post_as(sender, format, "x", 1, PATIENCE));
		must_succeed(shmbus_post_batch(sender, batch, BATCH, PATIENCE));
	}
	for (enum shmbus_format format = SHMBUS_PLAIN; format <= SHMBUS_CLONE; format++) {
		struct shmbus_message message = receive(listener);

		must(message.format == format && message.size == 1 && message.sequence > sequence);
		sequence = message.sequence + 1;
		for (size_t i = 0; i < BATCH; i++) {
			message = receive(listener);
			must(message.sequence == sequence && message.index == i &&
			     message.size == KIB - i);
		}
	}
}

TEST(relaying, a_bus_that_joins_late_has_a_gap_only_for_older_listeners)
{
	struct shmbus_channel *early = open_listener("c", "news"), *late,
			      *witness = open_listener("b", "news"),
			      *sender = open_sender("a", "news");

	start_broker("");
	start_bridge("a", "news");
	start_bridge("b", "news");
	post_text(sender, "before");
	expect_text(witness, "before");
	start_bridge("c", "news");
	must(expect_gap(early) == 1);
	start_bridge("d", "news");
	late = open_listener("d", "news");
	post_text(sender, "after");
	expect_text(early, "after");
	expect_text(late, "after");
}

TEST(relaying, locks_stay_on_their_bus)
{
	start_broker("");
	start_bridge("a", "backup");
	start_bridge("b", "backup");
	expect_output("busctl --bus a lock backup busctl --bus b lock -n backup echo both",
		      "both\n");
}
