/* The tables are as large as promised, say when they are full, and forget the dead. */
#include "test.h"

#include <sys/resource.h>

SUITE(limits);

#define CLIENTS_MAX 4096
#define CLIENTS_PER_CHILD 128
#define CHANNELS_MAX 16384

static const char *numbered(unsigned number)
{
	static char name[16];

	snprintf(name, sizeof(name), "n%u", number);
	return name;
}

static void answer_as_many_clients(void *count)
{
	struct shmbus_channel *listeners[CLIENTS_PER_CHILD];

	for (int i = 0; i < *(int *)count; i++)
		listeners[i] = open_channel(open_bus(), "news", 0);
	say(0);
	/* On a slow machine, the others can take longer to open than a receive would wait. */
	await_cue();
	for (int i = 0; i < *(int *)count; i++)
		expect_text(listeners[i], "to all");
	say(0);
	stay();
}

TEST(limits, every_client_up_to_the_limit_is_served)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	struct child *groups[CLIENTS_MAX / CLIENTS_PER_CHILD];
	struct shmbus *extra;

	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
		hear(groups[i] = spawn(answer_as_many_clients, &(int){ CLIENTS_PER_CHILD - !i }));
	must_fail(shmbus_open(NULL, NULL, &extra), ENFILE, "limit of 4096 clients");
	post_text(sender, "to all");
	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
		tell(groups[i]);
		hear(groups[i]);
	}
	kill_child(groups[0]);
	open_bus();
}

TEST(limits, every_channel_up_to_the_limit_is_served)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *listeners[1024], *extra, *last = NULL;

	for (unsigned i = 0; i < G_N_ELEMENTS(listeners); i++) {
		listeners[i] = open_channel(bus, numbered(i), 0);
		must_succeed(
			post_pattern(open_channel(bus, numbered(i), SHMBUS_POST_ONLY), 64, i, 0));
	}
	for (unsigned i = G_N_ELEMENTS(listeners); i < CHANNELS_MAX; i++)
		last = open_channel(bus, numbered(i), SHMBUS_POST_ONLY);
	must_fail(shmbus_channel_open(bus, "extra", NULL, &extra), ENFILE,
		  "limit of 16384 channels");
	for (unsigned i = 0; i < G_N_ELEMENTS(listeners); i++) {
		expect_pattern(listeners[i], 64, i);
		expect_silence(listeners[i]);
	}
	shmbus_channel_close(disown(last));
	open_channel(bus, "extra", 0);
}

static void count_request(void *count, const struct shmbus_request_info *request)
{
	*(unsigned *)count += request->state == SHMBUS_HELD;
}

TEST(limits, a_hundred_thousand_locks_are_held_at_once)
{
	struct shmbus *bus = open_bus(), *rival = open_bus();
	unsigned held = 0;

	for (unsigned i = 0; i < 100000; i++)
		must_succeed(try_acquire(open_lock(bus, numbered(i)), SHMBUS_EXCLUSIVE));
	for (unsigned i = 0; i < 100000; i += 97)
		must_fail(try_acquire(open_lock(rival, numbered(i)), SHMBUS_SHARED), EAGAIN,
			  numbered(i));
	must_succeed(shmbus_lock_query(rival, count_request, &held));
	cr_assert_eq(held, 100000);
}

TEST(limits, names_are_any_bytes_up_to_the_limit)
{
	g_autofree char *longest = g_strnfill(SHMBUS_NAME_MAX, '\xff');
	g_autofree char *too_long = g_strnfill(SHMBUS_NAME_MAX + 1, 'n');
	const char *names[] = { "",   "a",        "A",         "a ",    "a/b",
				"\n", "\xc3\xa9", "e\xcc\x81", longest, longest + 1 };
	struct shmbus *bus = open_bus();
	struct shmbus_channel *channels[G_N_ELEMENTS(names)];
	struct shmbus_lock *lock;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		channels[i] = open_channel(bus, names[i], 0);
		post_text(open_channel(bus, names[i], SHMBUS_POST_ONLY), names[i]);
		must_succeed(try_acquire(open_lock(bus, names[i]), SHMBUS_EXCLUSIVE));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		expect_text(channels[i], names[i]);
		expect_silence(channels[i]);
		cr_assert_str_eq(lock_picture(bus, names[i]), "X");
	}
	must_fail(shmbus_channel_open(bus, too_long, NULL, channels), ENAMETOOLONG, "512");
	must_fail(shmbus_lock_open(bus, too_long, &lock), ENAMETOOLONG, "512");
	must_fail(shmbus_lock_open(bus, NULL, &lock), EINVAL, "NULL");
}
