/* Memory follows use, and running out of it is an error. */
#include "test.h"

#include <fcntl.h>
#include <sched.h>

SUITE(space);

#define BUSY_CLIENTS 16
#define BUSY_CHANNELS 8
#define BUSY_POSTS 4000

static size_t busy_size(uint64_t number)
{
	return 8 + number * 37 % 249;
}

static void post_and_read_everywhere(void *)
{
	struct shmbus_channel *channels[BUSY_CHANNELS];
	uint64_t posted[BUSY_CHANNELS] = {}, received[BUSY_CHANNELS] = {};
	struct shmbus *bus = open_bus();
	struct shmbus_message message;

	for (int i = 0; i < BUSY_CHANNELS; i++)
		channels[i] = open_channel(bus, (char[]){ (char)('a' + i), 0 }, 0);
	say(0);
	await_cue();
	for (int done = 0; done < BUSY_CHANNELS; sched_yield()) {
		done = 0;
		for (int i = 0; i < BUSY_CHANNELS; i++) {
			int rc = 0;

			while (posted[i] < BUSY_POSTS &&
			       (rc = post_pattern(channels[i], busy_size(posted[i]), posted[i],
						  0)) == 0)
				posted[i]++;
			must(rc == 0 || rc == -EAGAIN);
			for (; (rc = shmbus_receive(channels[i], &message, 0)) == 0; received[i]++)
				must(message.size == busy_size(*(const uint64_t *)message.data));
			must(rc == -EAGAIN);
			done += posted[i] + received[i] == (uint64_t)BUSY_CLIENTS * BUSY_POSTS;
		}
	}
}

TEST(space, sixteen_busy_clients_on_eight_channels_fit_in_a_container)
{
	struct child *clients[BUSY_CLIENTS];

	for (int i = 0; i < BUSY_CLIENTS; i++)
		hear(clients[i] = spawn(post_and_read_everywhere, NULL));
	for (int i = 0; i < BUSY_CLIENTS; i++)
		tell(clients[i]);
	for (int i = 0; i < BUSY_CLIENTS; i++)
		cr_assert_eq(await_exit(clients[i]), 0);
	cr_assert_lt(bus_bytes(), 64000000);
}

TEST(space, a_stream_that_is_read_reuses_its_memory)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY);
	struct shmbus_channel *listener = open_channel(bus, "news", 0);

	for (uint64_t i = 0; i < 100000; i++) {
		must_succeed(post_pattern(sender, 1000, i, 0));
		expect_pattern(listener, 1000, i);
	}
	cr_assert_leq(bus_bytes(), (long long)MIB);
}

TEST(space, large_messages_give_their_memory_back)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *listener = open_channel(bus, "news", 0);

	must_succeed(post_pattern(open_channel(bus, "news", SHMBUS_POST_ONLY), 16 * MIB, 1, 0));
	expect_pattern(listener, 16 * MIB, 1);
	close_all();
	cr_assert_leq(bus_bytes(), (long long)MIB);
}

TEST(space, max_size_is_kept)
{
	struct shmbus_channel *sender;
	struct shmbus *bus;

	must_succeed(open_bus_with((struct shmbus_options){ .max_size = 2 * MIB }, &bus));
	sender = open_channel(bus, "news", SHMBUS_POST_ONLY);
	must_fail(post_pattern(sender, 4 * MIB, 0, PATIENCE), ENOSPC, "limit of 2 MiB");
	post_text(sender, "a small one still fits");
}

TEST(space, a_tiny_tmpfs_carries_a_stream_and_refuses_what_cannot_fit)
{
	struct shmbus_channel *sender, *listener;

	sandbox_use_tmpfs("1m");
	sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	listener = open_channel(open_bus(), "news", 0);
	must_fail(post_pattern(sender, 2 * MIB, 0, PATIENCE), ENOSPC, "2048 KiB more");
	for (int round = 0; round < 10; round++) {
		uint64_t count = fill_channel(sender, 1000);

		cr_assert_gt(count, 100);
		for (uint64_t i = 0; i < count; i++)
			expect_pattern(listener, 1000, i);
	}
}

TEST(space, a_tmpfs_that_something_else_fills_is_an_error_until_there_is_room)
{
	struct shmbus_channel *sender, *listener, *other;
	g_autofree char *filler = NULL;
	struct shmbus *bus, *second;
	uint64_t count = 0;
	int fd, rc;

	sandbox_use_tmpfs("64m");
	bus = open_bus();
	sender = open_channel(bus, "news", SHMBUS_POST_ONLY);
	listener = open_channel(bus, "news", 0);
	filler = g_strconcat(getenv("SHMBUS_DIR"), "/filler", NULL);
	fd = open(filler, O_WRONLY | O_CREAT, 0600);
	while (write(fd, (char[4096]){}, 4096) > 0)
		;
	while ((rc = post_pattern(sender, 8, count, 0)) == 0)
		count++;
	must_fail(rc, ENOSPC, "KiB more of its file system");
	must_fail(post_pattern(sender, MIB, 0, 0), ENOSPC, "KiB more");
	must_fail(shmbus_channel_open(bus, "other", NULL, &other), ENOSPC, "KiB more");
	must_fail(shmbus_open("second", NULL, &second), ENOSPC, "64 KiB more");
	for (uint64_t i = 0; i < count; i++)
		expect_pattern(listener, 8, i);
	expect_silence(listener);
	must_succeed(shmbus_check(bus, NULL, NULL));
	must(ftruncate(fd, 0) == 0 && close(fd) == 0);
	must_succeed(post_pattern(sender, MIB, 7, 0));
	expect_pattern(listener, MIB, 7);
	open_channel(bus, "other", 0);
}
