/* Listeners and senders that are killed while others sleep. */
#include "test.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>

SUITE(channel_death);

#define ROUNDS 60

struct habit {
	/* Posts to read before it dawdles. */
	int32_t appetite;
	/* Whether it then sleeps in the library, on a channel that has nothing, or spins there. */
	bool sleeps;
};

static void read_then_dawdle(void *argument)
{
	const struct habit *habit = argument;
	struct shmbus_channel_options options = { .size = sizeof(options),
						  .spin_ns = habit->sleeps ? 1 : SHMBUS_FOREVER };
	struct shmbus *bus = open_bus();
	struct shmbus_channel *news, *quiet;

	must_succeed(shmbus_channel_open(bus, "news", &options, &news));
	must_succeed(shmbus_channel_open(bus, "quiet", &options, &quiet));
	say(0);
	await_cue();
	say(0);
	for (int32_t i = 0; i < habit->appetite; i++)
		receive(news);
	receive(quiet);
}

/* More than the channel holds and a listener reads, so it ends only once they are all dead. */
static void overfill(void *size)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	uint64_t count = fill_channel(sender, *(size_t *)size);

	say((int64_t)count);
	for (uint64_t i = 0; i <= count; i++)
		must_succeed(post_pattern(sender, *(size_t *)size, i, SHMBUS_FOREVER));
}

static void receive_asleep(void *name)
{
	struct shmbus_channel *channel = open_channel(open_bus(), name, 0);
	struct shmbus_message message;

	say(0);
	must_succeed(shmbus_receive(channel, &message, SHMBUS_FOREVER));
	say((int64_t)message.size);
}

static struct child *spawn_sleeper(const char *name)
{
	struct child *sleeper = spawn(receive_asleep, (void *)name);

	hear(sleeper);
	await_futex_sleep(sleeper->pid);
	return sleeper;
}

static void expect_a_sleeper_to_wake(struct shmbus *bus, const char *name)
{
	struct child *sleeper = spawn_sleeper(name);

	post_text(open_channel(bus, name, SHMBUS_POST_ONLY), "wake up");
	must(hear(sleeper) == 7 && await_exit(sleeper) == 0);
}

TEST(channel_death, listeners_killed_at_random_with_the_ring_full_hold_nobody_up)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct shmbus *bus = open_bus();

	for (int round = 0; round < ROUNDS; round++) {
		size_t size = round % 2 ? 8 : KIB;
		struct child *listeners[2], *sender;

		describe_failures("in round %d", round);
		for (size_t i = 0; i < G_N_ELEMENTS(listeners); i++) {
			struct habit habit = { g_rand_int_range(random, 0, 4000),
					       g_rand_boolean(random) };

			hear(listeners[i] = spawn(read_then_dawdle, &habit));
		}
		hear(sender = spawn(overfill, &size));
		await_futex_sleep(sender->pid);
		for (size_t i = 0; i < G_N_ELEMENTS(listeners); i++) {
			tell(listeners[i]);
			hear(listeners[i]);
			/* This picks the moment; nothing depends on how long it takes. */
			g_usleep((gulong)g_rand_int_range(random, 0, 400));
			kill_child(listeners[i]);
		}
		must(await_exit(sender) == 0);
		expect_a_sleeper_to_wake(bus, "news");
		expect_a_sleeper_to_wake(bus, "quiet");
	}
}

static void die_at_the_wake_up(void *)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	/* Its other thread is asleep by now, so the next futex call is the post's. */
	await_other_threads_asleep();
	forbid_system_call(SYS_futex, SECCOMP_RET_KILL_PROCESS);
	post_text(sender, "last words");
}

TEST(channel_death, a_sender_killed_between_publishing_and_waking_strands_no_sleeper)
{
	struct child *sleeper = spawn_sleeper("news");

	cr_assert_eq(await_exit(spawn(die_at_the_wake_up, NULL)), 128 + SIGSYS);
	cr_assert_eq(hear(sleeper), 10);
}
