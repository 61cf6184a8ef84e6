/* Who is on the bus. */
#include "test.h"

SUITE(presence);

static void keep_peer(void *peers, const struct shmbus_peer *peer)
{
	g_array_append_vals(peers, peer, 1);
}

static void join_until_cue(void *label)
{
	struct shmbus *bus;

	must_succeed(open_bus_with((struct shmbus_options){ .label = label }, &bus));
	say((int64_t)shmbus_client_id(bus));
	await_cue();
	close_all();
}

TEST(presence, the_list_has_the_living_with_their_labels_and_states)
{
	g_autoptr(GArray) peers = g_array_new(false, false, sizeof(struct shmbus_peer));
	g_autofree char *long_label = g_strnfill(SHMBUS_LABEL_MAX + 1, 'l');
	int64_t began = g_get_real_time() * MICROSECOND;
	struct shmbus *bus = open_bus(), *refused;
	struct child *stopped = spawn(join_until_cue, long_label + 1);
	uint64_t id = (uint64_t)hear(stopped);
	const struct shmbus_peer *own, *other;

	must_fail(open_bus_with((struct shmbus_options){ .label = long_label }, &refused),
		  ENAMETOOLONG, "63 bytes");
	kill_child(spawn_idle_listener("news", 0));
	stop_child(stopped);
	must_succeed(shmbus_send(bus, id, "x", 1, 0));
	must_succeed(shmbus_peers(inspect_bus(), keep_peer, peers));
	cr_assert_eq(peers->len, 2);
	own = &g_array_index(peers, struct shmbus_peer, 0);
	other = own + 1;
	cr_assert(own->client == shmbus_client_id(bus) && own->pid == getpid());
	cr_assert_str_eq(own->label, program_invocation_short_name);
	cr_assert_eq(own->flags, SHMBUS_PEER_LOCAL);
	cr_assert(other->client == id && other->pid == stopped->pid && other->unread == 1);
	cr_assert_str_eq(other->label, long_label + 1);
	cr_assert_eq(other->flags, SHMBUS_PEER_LOCAL | SHMBUS_PEER_STOPPED);
	cr_assert(began <= own->since_ns && own->since_ns <= other->since_ns);
}

static void expect_peer(struct shmbus *bus, enum shmbus_event_type type, const char *label)
{
	cr_assert_str_eq(poll_event(bus, type).peer->label, label);
}

TEST(presence, a_watcher_tells_leaving_from_dying)
{
	struct child *early = spawn(join_until_cue, "early"), *late;
	struct shmbus *bus;

	hear(early);
	kill_child(spawn_idle_listener("news", 0));
	bus = open_bus();
	must_succeed(shmbus_peer_watch(bus, NULL));
	expect_peer(bus, SHMBUS_EVENT_PEER_JOINED, "early");
	expect_no_event(bus);
	late = spawn(join_until_cue, "late");
	expect_peer(bus, SHMBUS_EVENT_PEER_JOINED, "late");
	expect_no_event(bus);
	tell(early);
	expect_peer(bus, SHMBUS_EVENT_PEER_LEFT, "early");
	expect_no_event(bus);
	kill_child(late);
	expect_peer(bus, SHMBUS_EVENT_PEER_DIED, "late");
	tell(late = spawn(join_until_cue, "brief"));
	cr_assert_eq(await_exit(late), 0);
	expect_peer(bus, SHMBUS_EVENT_PEER_JOINED, "brief");
	expect_peer(bus, SHMBUS_EVENT_PEER_LEFT, "brief");
	expect_no_event(bus);
}

TEST(presence, it_does_so_long_after_their_slots_were_reused)
{
	struct child *leaver = spawn(join_until_cue, "leaver"),
		     *victim = spawn(join_until_cue, "victim");
	struct shmbus *bus = open_bus();
	struct shmbus_event event;
	int told = 0;

	must_succeed(shmbus_peer_watch(bus, NULL));
	expect_event(bus, SHMBUS_EVENT_PEER_JOINED);
	expect_event(bus, SHMBUS_EVENT_PEER_JOINED);
	tell(leaver);
	cr_assert_eq(await_exit(leaver), 0);
	kill_child(victim);
	for (int i = 0; i < 500; i++)
		shmbus_close(disown(open_bus()));
	while (shmbus_next_event(bus, &event, 0) == 0) {
		told += strcmp(event.peer->label, "leaver") == 0 ||
			strcmp(event.peer->label, "victim") == 0;
		cr_assert_eq(event.type == SHMBUS_EVENT_PEER_DIED,
			     strcmp(event.peer->label, "victim") == 0);
	}
	cr_assert_eq(told, 2);
}

/* A death that only the backstop noticed would take these past the test's timeout. */
TEST(presence, each_of_hundreds_of_deaths_is_noticed)
{
	struct shmbus *bus = open_bus();
	struct child *peers[300];

	must_succeed(shmbus_peer_watch(bus, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(peers); i++) {
		peers[i] = spawn(join_until_cue, NULL);
		cr_assert_eq(poll_event(bus, SHMBUS_EVENT_PEER_JOINED).peer->pid, peers[i]->pid);
	}
	for (size_t i = G_N_ELEMENTS(peers); i-- > 0;) {
		expect_no_event(bus);
		must_succeed(kill(peers[i]->pid, SIGKILL));
		cr_assert_eq(poll_event(bus, SHMBUS_EVENT_PEER_DIED).peer->pid, peers[i]->pid);
	}
}
