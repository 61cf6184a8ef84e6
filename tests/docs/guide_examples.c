/* The fragments of guide.md. */
#include "test.h"

SUITE(guide);

static struct shmbus *bus;
static struct shmbus_channel *channel;
static struct shmbus_lock *lock;
static struct shmbus_election *election;

/* What the examples' own functions were called for, in order. */
static char trail[64];

static void note(const char *what)
{
	g_strlcat(trail, what, sizeof(trail));
}

static void cache_clear(void)
{
	note("clear ");
}

static void cache_drop(const void *key, size_t size)
{
	must(size == 3 && memcmp(key, "row", size) == 0);
	note("row");
	shmbus_channel_cancel(channel);
}

static void *answer_invalidation(void *peer)
{
	must(*(const uint64_t *)receive(peer).data == 42);
	must_succeed(shmbus_post_gap(peer, 1, 0));
	post_text(peer, "row");
	return NULL;
}

TEST(guide, channels)
{
	GThread *peer = g_thread_new(NULL, answer_invalidation,
				     open_channel(open_bus(), "invalidations", 0));
	uint64_t row_id = 42;

	bus = open_bus();
#include "guide.channels.inc"
	g_thread_join(peer);
	must(rc == -ECANCELED);
	cr_assert_str_eq(trail, "clear row");
	shmbus_channel_close(channel);
}

TEST(guide, formats)
{
	struct shmbus_channel *listener = open_channel(open_bus(), "digests", 0);
	alignas(8) char digest[32];

	channel = open_channel(open_bus(), "digests", SHMBUS_POST_ONLY);
	fill_pattern(digest, sizeof(digest), 1);
#include "guide.formats.inc"
	must(expect_pattern(listener, sizeof(digest), 1).format == SHMBUS_BINARY);
}

TEST(guide, relaying)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "prices", SHMBUS_POST_ONLY);
	struct shmbus_position position;
	uint64_t last_relayed;

	post_text(sender, "relayed");
	must_succeed(shmbus_channel_position(sender, &position));
	last_relayed = position.posted_sequence;
	post_text(sender, "missed");
	bus = open_bus();
#include "guide.relaying.inc"
	expect_text(channel, "missed");
	shmbus_channel_close(channel);
}

static void repair_index(void)
{
	note("repair ");
}

static void update_index(uint64_t token)
{
	must_succeed(shmbus_token_verify(bus, "index", token));
	note("update");
}

TEST(guide, locks)
{
	struct child *holder = spawn_locker("index", SHMBUS_EXCLUSIVE);

	hear_grant(holder);
	kill_child(holder);
	bus = open_bus();
#include "guide.locks.inc"
	cr_assert_str_eq(trail, "repair update");
	cr_assert_str_eq(lock_picture(bus, "index"), "");
	shmbus_lock_close(lock);
}

static int open_database(void *, const struct shmbus_grant *grant)
{
	note("open ");
	return shmbus_token_verify(bus, "db", grant->token);
}

static void close_database(void *)
{
	note("close");
}

static void *depose_when_announced(void *follower)
{
	struct shmbus_leader leader = {};

	must_succeed(shmbus_leader_watch(follower, "db", &leader, PATIENCE));
	must(strcmp(leader.value, "port 5433") == 0);
	shmbus_election_cancel(election);
	return NULL;
}

TEST(guide, leaders)
{
	GThread *follower = g_thread_new(NULL, depose_when_announced, open_bus());

	bus = open_bus();
#include "guide.leaders.inc"
	g_thread_join(follower);
	cr_assert_str_eq(trail, "open close");
	shmbus_election_close(election);
}

static int run_pending_handlers(void)
{
	return 1;
}

TEST(guide, ending_a_wait)
{
	int rc;

	acquire(open_lock(open_bus(), "held"), SHMBUS_EXCLUSIVE);
	lock = open_lock(open_bus(), "held");
#include "guide.ending-a-wait.inc"
	must(rc == -ECANCELED);
}
