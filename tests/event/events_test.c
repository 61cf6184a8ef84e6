/* One stream of events from many handles. */
#include "test.h"

SUITE(events);

static struct shmbus_channel *watch(struct shmbus *bus, const char *name, uint32_t flags)
{
	struct shmbus_channel *channel = open_channel(bus, name, flags);

	must_succeed(shmbus_channel_watch(channel, channel));
	return channel;
}

TEST(events, a_flooded_channel_does_not_starve_the_others)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *flooded = watch(bus, "flooded", 0);
	int from_flooded = 0;

	watch(bus, "quiet", 0);
	fill_channel(open_channel(bus, "flooded", SHMBUS_POST_ONLY), 8);
	expect_event(bus, SHMBUS_EVENT_MESSAGE);
	for (int i = 0; i < 10; i++)
		post_text(open_channel(bus, "quiet", SHMBUS_POST_ONLY), "x");
	for (int i = 0; i < 20; i++)
		from_flooded += expect_event(bus, SHMBUS_EVENT_MESSAGE).channel == flooded;
	cr_assert_eq(from_flooded, 10);
}

TEST(events, a_thousand_channels_each_get_their_own)
{
	struct shmbus *bus = open_bus(), *other = open_bus();
	struct shmbus_channel *listeners[1024], *senders[1024];

	for (int i = 0; i < 1024; i++) {
		g_autofree char *name = g_strdup_printf("%d", i);

		listeners[i] = watch(bus, name, 0);
		senders[i] = open_channel(other, name, SHMBUS_POST_ONLY);
	}
	for (int i = 0; i < 4096; i++) {
		post_text(senders[i * 7 % 1024], "x");
		cr_assert_eq(poll_event(bus, SHMBUS_EVENT_MESSAGE).context,
			     listeners[i * 7 % 1024]);
		expect_no_event(bus);
	}
}

#define CROWD 40000

/* They are taken without waiting, so that one which only the backstop would find counts as lost. */
static void release_every(struct shmbus *bus, struct shmbus_lock **holders, int from, int to,
			  int stride,
			  void (*meanwhile)(struct shmbus *, struct shmbus_lock **, int))
{
	struct shmbus_event event;

	expect_no_event(bus);
	for (int i = from; i < to; i += stride)
		must_succeed(shmbus_lock_release(holders[i]));
	if (meanwhile)
		meanwhile(bus, holders, to);
	for (int i = from; i < to; i += stride)
		must(shmbus_next_event(bus, &event, 0) == 0 && event.context == holders[i]);
}

static void wait_for_holder(struct shmbus *bus, struct shmbus_lock **holders, int number)
{
	g_autofree char *name = g_strdup_printf("%d", number);

	acquire(holders[number] = open_lock(bus, name), SHMBUS_EXCLUSIVE);
	must_succeed(shmbus_lock_request(open_lock(bus, name), SHMBUS_EXCLUSIVE, SHMBUS_FOREVER,
					 holders[number]));
}

TEST(events, none_is_lost_while_the_doorbell_grows_or_when_its_slot_is_used_again)
{
	g_autofree struct shmbus_lock **holders = g_new(struct shmbus_lock *, CROWD);
	struct shmbus *bus = open_bus();
	uint64_t id = shmbus_client_id(bus);

	/* It grows at about a power of two, each time with some summonses unanswered. */
	for (int i = 0, round = 1; i < CROWD; i++) {
		if (i >= 256 && (i + 2) % (1 << g_bit_nth_msf((gulong)i + 2, -1)) < 4)
			release_every(bus, holders, round++, i, 64, wait_for_holder);
		else
			wait_for_holder(bus, holders, i);
	}
	release_every(bus, holders, 0, CROWD, 64, NULL);
	do {
		close_all();
		bus = open_bus();
	} while ((shmbus_client_id(bus) - id) % 4096);
	wait_for_holder(bus, holders, 0);
	release_every(bus, holders, 0, 1, 1, NULL);
}

TEST(events, each_of_many_deadlines_ends_its_own_request_and_none_early)
{
	enum { REQUESTS = 40, STRIDE = 7 };
	struct shmbus *bus = open_bus();
	struct shmbus_lock *locks[REQUESTS];
	int64_t earliest[REQUESTS];

	acquire(open_lock(bus, "l"), SHMBUS_EXCLUSIVE);
	for (int i = 0; i < REQUESTS; i++) {
		int64_t timeout = 20 * MILLISECOND + i * STRIDE % REQUESTS * MILLISECOND;

		locks[i] = open_lock(bus, "l");
		earliest[i] = now() + timeout;
		must_succeed(shmbus_lock_request(locks[i], SHMBUS_EXCLUSIVE, timeout, &locks[i]));
	}
	for (int i = 0; i < REQUESTS; i += 2)
		must_succeed(shmbus_lock_release(locks[i]));
	for (int i = 0; i < REQUESTS / 2; i++) {
		struct shmbus_event event = expect_event(bus, SHMBUS_EVENT_REFUSED);
		ptrdiff_t which = (struct shmbus_lock **)event.context - locks;

		must(event.error == -ETIMEDOUT && which % 2 && now() >= earliest[which]);
	}
	expect_no_event(bus);
}

TEST(events, a_gap_is_one_and_a_closed_handle_has_none)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *lossy = watch(bus, "news", SHMBUS_LOSSY);
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY);
	struct shmbus_event gap;

	must_fail(shmbus_channel_watch(sender, NULL), EBADF, "SHMBUS_POST_ONLY");
	for (uint64_t i = 0; i < 2 * (uint64_t)RING_POSTS; i++)
		must_succeed(post_pattern(sender, 8, i, 0));
	gap = poll_event(bus, SHMBUS_EVENT_GAP);
	cr_assert_eq(gap.channel, lossy);
	cr_assert(has_pattern(poll_event(bus, SHMBUS_EVENT_MESSAGE).message.data, 8,
			      gap.message.lost));
	shmbus_channel_close(disown(lossy));
	expect_no_event(bus);
}

TEST(events, what_a_post_set_aside_still_comes)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *channel = watch(bus, "news", 0);
	uint64_t count;

	cr_assert_geq(shmbus_event_fd(bus), 0);
	count = fill_channel(open_channel(bus, "news", SHMBUS_POST_ONLY), 8);
	for (int i = 0; i < 2 * RING_POSTS; i++)
		post_text(channel, "own");
	for (uint64_t i = 0; i < count; i++)
		must(has_pattern(poll_event(bus, SHMBUS_EVENT_MESSAGE).message.data, 8, i));
	expect_no_event(bus);
}

static void lead_on_cue(void *)
{
	struct shmbus_election *election = open_election(open_bus(), "db");

	must_succeed(shmbus_campaign(election, PATIENCE, NULL));
	must_succeed(shmbus_announce(election, "first", 5));
	say(0);
	await_cue();
	must_succeed(shmbus_announce(election, "second", 6));
	stay();
}

TEST(events, a_candidate_follows_the_leader_and_then_succeeds_it)
{
	struct shmbus *bus = open_bus();
	struct shmbus_election *election = open_election(bus, "db");
	struct child *leader = spawn(lead_on_cue, NULL);
	struct shmbus_event event;
	unsigned seen = 0;

	hear(leader);
	must_succeed(shmbus_election_watch(election, NULL));
	must_succeed(shmbus_election_request(election, SHMBUS_FOREVER, NULL));
	cr_assert_str_eq(poll_event(bus, SHMBUS_EVENT_LEADER_CHANGED).leader->value, "first");
	expect_no_event(bus);
	tell(leader);
	cr_assert_str_eq(poll_event(bus, SHMBUS_EVENT_LEADER_CHANGED).leader->value, "second");
	expect_no_event(bus);
	kill_child(leader);
	for (int i = 0; i < 2; i++, seen |= 1u << event.type) {
		must_succeed(shmbus_next_event(bus, &event, PATIENCE));
		cr_assert(event.election == election && !event.lock);
	}
	cr_assert_eq(seen, 1u << SHMBUS_EVENT_LEADER_LOST | 1u << SHMBUS_EVENT_GRANTED);
	must_succeed(shmbus_announce(election, "own", 3));
	cr_assert_eq(poll_event(bus, SHMBUS_EVENT_LEADER_CHANGED).leader->pid, getpid());
	must_succeed(shmbus_resign(election, NULL, NULL));
	cr_assert_eq(poll_event(bus, SHMBUS_EVENT_LEADER_LOST).leader->token, 0);
}

static char called[16];

static void note_call(const struct shmbus_event *event)
{
	g_strlcat(called, event->context, sizeof(called));
}

static void close_bus(const struct shmbus_event *event)
{
	shmbus_close(event->context);
}

TEST(events, dispatch_calls_back_by_kind_even_into_a_close)
{
	struct shmbus *bus = disown(open_bus()), *other = open_bus();
	struct shmbus_callbacks callbacks = { .size = sizeof(callbacks), .context = "d" };
	shmbus_callback **kinds[] = { &callbacks.channel, &callbacks.direct, &callbacks.lock,
				      &callbacks.leader, &callbacks.peer };
	struct shmbus_election *election = open_election(other, "db");

	must_succeed(shmbus_channel_watch(open_channel(bus, "news", 0), "c"));
	must_succeed(shmbus_election_watch(open_election(bus, "db"), "e"));
	must_succeed(shmbus_campaign(election, 0, NULL));
	must_succeed(shmbus_peer_watch(bus, "p"));
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		*kinds[i] = note_call;
		post_text(open_channel(other, "news", SHMBUS_POST_ONLY), "x");
		must_succeed(shmbus_send(other, shmbus_client_id(bus), "x", 1, 0));
		must_succeed(shmbus_lock_request(open_lock(bus, "l"), SHMBUS_SHARED, 0, "l"));
		must_succeed(shmbus_announce(election, "x", 1));
		open_bus();
		must_succeed(shmbus_dispatch(bus, &callbacks, 0));
		*kinds[i] = NULL;
	}
	cr_assert_str_eq(called, "cdlep");
	cr_assert_eq(shmbus_dispatch(bus, &callbacks, 0), -EAGAIN);
	callbacks.direct = close_bus;
	callbacks.context = bus;
	for (int i = 0; i < 2; i++)
		must_succeed(shmbus_send(other, shmbus_client_id(bus), "x", 1, 0));
	must_succeed(shmbus_dispatch(bus, &callbacks, 0));
}

static void *take_one(void *bus)
{
	struct shmbus_event event;
	int rc;

	while ((rc = shmbus_next_event(bus, &event, PATIENCE)) == -EBUSY)
		;
	return GINT_TO_POINTER(rc);
}

static void try_inherited(void *bus)
{
	must_fail(shmbus_next_event(bus, &(struct shmbus_event){}, 0), ECHILD, "fork");
	must_fail(shmbus_event_fd(bus), ECHILD, "fork");
	close_all();
}

TEST(events, only_one_thread_of_the_client_itself_takes_them)
{
	struct shmbus *bus = open_bus();
	struct shmbus_event event;
	GThread *thread;

	watch(bus, "news", 0);
	must_fail(shmbus_event_fd(inspect_bus()), EROFS, "SHMBUS_INSPECT");
	cr_assert_geq(shmbus_event_fd(bus), 0);
	cr_assert_eq(await_exit(spawn(try_inherited, bus)), 0);
	thread = g_thread_new(NULL, take_one, bus);
	EVENTUALLY(shmbus_next_event(bus, &event, 0) == -EBUSY);
	post_text(open_channel(bus, "news", SHMBUS_POST_ONLY), "x");
	cr_assert_null(g_thread_join(thread));
}
