/* The bus, channels, locks, leaders, peers and events. */
#include "scenario.h"

#include <fcntl.h>

/* The bus */

static const struct shmbus_options looking = { .size = sizeof(looking), .flags = SHMBUS_INSPECT };

static int open_for_a_group(struct fixture *f)
{
	struct shmbus_options options = { .size = sizeof(options), .group = getegid() };

	return shmbus_open(NULL, &options, &f->bus);
}

static int close_bus(struct fixture *f)
{
	shmbus_close(g_steal_pointer(&f->bus));
	return 0;
}

static void count_bus(void *f, const struct shmbus_bus_info *bus)
{
	/* One that cannot be opened is listed all the same, with the reason. */
	((struct fixture *)f)->count += bus->problem || bus->clients == 2;
}

static void count_peer(void *f, const struct shmbus_peer *peer)
{
	((struct fixture *)f)->count +=
		peer->client != shmbus_client_id(((struct fixture *)f)->bus);
}

static int inheritable_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) == 0;
	return count;
}

static int note_inheritable(struct fixture *f)
{
	f->count = inheritable_descriptors();
	return 0;
}

static int extend(struct fixture *f)
{
	int rc = shmbus_extend_to_children(f->bus);

	/* Or children would keep the locks of a client that was told that they would not. */
	must(rc == 0 || inheritable_descriptors() == f->count);
	return rc;
}

STEP(open_own, shmbus_open(NULL, NULL, &f->bus))
STEP(open_peer, shmbus_open(NULL, NULL, &f->peer))
STEP(open_both, open_own(f) || open_peer(f))
STEP(open_to_look, shmbus_open(NULL, &looking, &f->bus))
STEP(make_link, (unlink("link"), symlink(bus_file(), "link")))
STEP(open_by_link, shmbus_open("./link", NULL, &f->bus))
STEP(destroy, shmbus_destroy(NULL))
STEP(destroy_by_link, shmbus_destroy("./link"))
STEP(is_destroyed, access(bus_file(), F_OK) == 0)
STEP(is_extended, inheritable_descriptors() != f->count + 2)
STEP(list, shmbus_list(count_bus, f))
STEP(list_peers, shmbus_peers(f->bus, count_peer, f))
STEP(counted_one, f->count != 1)
STEP(check, shmbus_check(f->bus, NULL, NULL))
STEP(sees_the_peer, list_peers(f) || counted_one(f))

/* Channels */

#define LARGE (40 * KIB)
/* Eight of these fill a channel. */
#define VAST (2 * MIB + 8)

static alignas(8) char payload[LARGE];

static int post_sized(struct shmbus_channel *channel, size_t size)
{
	fill_pattern(payload, size, size);
	return shmbus_post(channel, payload, size, 0);
}

static int is_pattern(struct shmbus_message message, size_t size)
{
	return message.size != size || !has_pattern(message.data, size, size);
}

static int peer_gets_only(struct fixture *f, size_t size)
{
	return is_pattern(receive(f->peers_channel), size) ||
	       shmbus_receive(f->peers_channel, &f->message, 0) != -EAGAIN;
}

static int post_batch(struct fixture *f)
{
	fill_pattern(payload, 100, 100);
	return shmbus_post_batch(f->channel, &(struct shmbus_payload){ payload, 100 }, 1, 0);
}

static int post_formatted(struct fixture *f)
{
	fill_pattern(payload, 8, 8);
	return shmbus_post_as(f->channel, SHMBUS_BINARY, payload, 8, 0);
}

static int peer_gets_gap(struct fixture *f)
{
	return shmbus_receive(f->peers_channel, &f->message, 0) != -EOVERFLOW ||
	       f->message.lost != 5 || shmbus_receive(f->peers_channel, &f->message, 0) != -EAGAIN;
}

static int commit(struct fixture *f)
{
	fill_pattern(f->room, LARGE, LARGE);
	return shmbus_commit(f->channel, LARGE, 0);
}

/* Up to the end of the ring's first page, so that the next post needs more memory. */
static int use_first_page(struct fixture *f)
{
	for (int i = 0; i < 255; i++)
		must(post_sized(f->channel, 8) == 0 && peer_gets_only(f, 8) == 0);
	return 0;
}

static int get_full_of_unread(struct fixture *f)
{
	f->count = (int)fill_channel(f->peers_channel, VAST);
	return 0;
}

static int fill_ring(struct fixture *f)
{
	return fill_channel(f->channel, 8) != RING_POSTS;
}

static int lost_nothing(struct fixture *f)
{
	for (int i = 0; i < f->count; i++)
		expect_pattern(f->channel, VAST, (uint64_t)i);
	expect_silence(f->channel);
	return 0;
}

static int close_channel(struct fixture *f)
{
	shmbus_channel_close(g_steal_pointer(&f->channel));
	return 0;
}

static void count_channel(void *f, const struct shmbus_channel_info *channel)
{
	((struct fixture *)f)->count += channel->listener_count == 2;
}

STEP(listen_own, shmbus_channel_open(f->bus, "news", NULL, &f->channel))
STEP(listen_peer, shmbus_channel_open(f->peer, "news", NULL, &f->peers_channel))
STEP(listen_both, listen_own(f) || listen_peer(f))
STEP(post_inline, post_sized(f->channel, 8))
STEP(post_small, post_sized(f->channel, 100))
STEP(post_large, post_sized(f->channel, LARGE))
STEP(post_gap, shmbus_post_gap(f->channel, 5, 0))
STEP(reserve_vast, shmbus_reserve(f->channel, VAST, 0, &f->room))
STEP(post_in_vain, gives(shmbus_post(f->channel, "x", 1, 2 * MILLISECOND), ETIMEDOUT))
STEP(is_full, shmbus_post(f->channel, "x", 1, 0) != -EAGAIN)
STEP(reserve, shmbus_reserve(f->channel, LARGE, 0, &f->room))
STEP(peer_gets_inline, peer_gets_only(f, 8))
STEP(peer_gets_small, peer_gets_only(f, 100))
STEP(peer_gets_large, peer_gets_only(f, LARGE))
STEP(commit_arrives, commit(f) || peer_gets_large(f))
STEP(post_arrives, (!f->peers_channel && listen_peer(f)) || post_small(f) || peer_gets_small(f))
STEP(peer_posts_small, post_sized(f->peers_channel, 100))
STEP(peer_posts_large, post_sized(f->peers_channel, LARGE))
STEP(receive_one, shmbus_receive(f->channel, &f->message, PATIENCE))
STEP(receive_in_vain, gives(shmbus_receive(f->channel, &f->message, MILLISECOND), ETIMEDOUT))
STEP(received_small, is_pattern(f->message, 100))
STEP(received_large, is_pattern(f->message, LARGE))
STEP(peers_post_arrives, peer_posts_large(f) || receive_one(f) || received_large(f))
STEP(query_channels, shmbus_channel_query(f->bus, count_channel, f))

/* Locks */

static void kill_a_holder(void)
{
	struct child *holder = spawn_locker("l", SHMBUS_EXCLUSIVE);

	hear_grant(holder);
	kill_child(holder);
}

static void leave_a_copy(void)
{
	struct child *holder = spawn_locker("l", SHMBUS_EXCLUSIVE);
	g_autofree char *bytes = NULL;
	gsize size;

	hear_grant(holder);
	must(g_file_get_contents(bus_file(), &bytes, &size, NULL));
	kill_child(holder);
	must(g_file_set_contents_full(bus_file(), bytes, (gssize)size, 0, 0600, NULL));
}

static int count_grant(void *f, const struct shmbus_grant *grant)
{
	((struct fixture *)f)->count += grant->token != 0;
	return 0;
}

static void count_holder(void *f, const struct shmbus_request_info *request)
{
	((struct fixture *)f)->count += request->state == SHMBUS_HELD;
}

STEP(open_own_lock, shmbus_lock_open(f->bus, "l", &f->lock))
STEP(open_peers_lock, shmbus_lock_open(f->peer, "l", &f->peers_lock))
STEP(peer_holds, open_peers_lock(f) || try_acquire(f->peers_lock, SHMBUS_EXCLUSIVE))
STEP(take, shmbus_lock_acquire(f->lock, SHMBUS_EXCLUSIVE, PATIENCE, &f->grant))
STEP(hold_lock, open_own_lock(f) || take(f))
STEP(take_in_vain,
     gives(shmbus_lock_acquire(f->lock, SHMBUS_EXCLUSIVE, MILLISECOND, NULL), ETIMEDOUT))
STEP(steal, shmbus_lock_acquire(f->lock, SHMBUS_STEAL, 0, &f->grant))
STEP(keep_holding, shmbus_lock_hold(f->lock, MILLISECOND))
STEP(release, shmbus_lock_release(f->lock))
STEP(run_locked, shmbus_with_lock(f->bus, "l", SHMBUS_EXCLUSIVE, 0, count_grant, f))
STEP(verify_token, shmbus_token_verify(f->peer, "l", f->grant.token))
STEP(query_locks, shmbus_lock_query(f->bus, count_holder, f))
STEP(has_one_holder, strcmp(lock_picture(f->peer, "l"), "X"))
STEP(inherited_it, f->grant.previous != SHMBUS_PREVIOUS_DIED)
STEP(can_inherit, open_own_lock(f) ||
			  shmbus_lock_acquire(f->lock, SHMBUS_EXCLUSIVE, 0, &f->grant) ||
			  inherited_it(f))
STEP(peer_was_robbed, shmbus_lock_release(f->peers_lock) != -ENOLCK)

/* Leaders */

static int end_term_at_once(void *f, const struct shmbus_grant *grant)
{
	shmbus_election_cancel(((struct fixture *)f)->election);
	return count_grant(f, grant);
}

static int lead(struct fixture *f)
{
	struct shmbus_leader_callbacks callbacks = { .size = sizeof(callbacks),
						     .start = end_term_at_once,
						     .context = f };

	f->count = 0;
	return shmbus_lead(f->election, &callbacks, 0);
}

STEP(open_own_election, shmbus_election_open(f->bus, "l", &f->election))
STEP(campaign, shmbus_campaign(f->election, PATIENCE, &f->grant))
STEP(announce, shmbus_announce(f->election, "here", 4))
STEP(be_leader, open_own_election(f) || campaign(f) || announce(f))
STEP(keep_leading, shmbus_election_hold(f->election, MILLISECOND))
STEP(resign, shmbus_resign(f->election, NULL, NULL))
STEP(peer_leads, shmbus_election_open(f->peer, "l", &f->peers_election) ||
			 shmbus_campaign(f->peers_election, 0, NULL) ||
			 shmbus_announce(f->peers_election, "here", 4))
STEP(get_leader, shmbus_leader_get(f->bus, "l", &f->leader))
STEP(watch_leader, shmbus_leader_watch(f->bus, "l", &f->leader, PATIENCE))
STEP(watch_in_vain, gives(shmbus_leader_watch(f->bus, "l", &f->leader, MILLISECOND), ETIMEDOUT))
STEP(saw_leader, strcmp(f->leader.value, "here"))
STEP(has_leader, get_leader(f) || saw_leader(f))
STEP(wins_if_it_runs, campaign(f) || announce(f) || has_leader(f))

/* Events and direct messages */

static int polls(struct shmbus *bus, enum shmbus_event_type type)
{
	poll_event(bus, type);
	expect_no_event(bus);
	return 0;
}

static int ask_for_descriptor(struct shmbus *bus)
{
	int fd = shmbus_event_fd(bus);

	return MIN(fd, 0);
}

static void count_event(const struct shmbus_event *event)
{
	((struct fixture *)event->context)->count++;
}

static int dispatch(struct fixture *f)
{
	struct shmbus_callbacks callbacks = { .size = sizeof(callbacks),
					      .direct = count_event,
					      .context = f };

	return shmbus_dispatch(f->bus, &callbacks, PATIENCE);
}

/* As many as a doorbell serves without fine bits. */
static struct shmbus_channel *crowd[512];

static int watch_crowd(struct fixture *f)
{
	for (size_t i = 0; i < G_N_ELEMENTS(crowd); i++)
		must(shmbus_channel_open(f->bus, "idle", NULL, &crowd[i]) == 0 &&
		     shmbus_channel_watch(crowd[i], NULL) == 0);
	return 0;
}

static int close_crowd(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(crowd); i++)
		shmbus_channel_close(crowd[i]);
	return 0;
}

STEP(get_descriptor, ask_for_descriptor(f->bus))
STEP(peer_waits_in_poll, ask_for_descriptor(f->peer))
STEP(peer_sends, shmbus_send(f->peer, shmbus_client_id(f->bus), payload, 100, 0))
STEP(send_direct, shmbus_send(f->bus, shmbus_client_id(f->peer), payload, 100, 0))
STEP(open_direct, shmbus_peer_open(f->bus, shmbus_client_id(f->peer), &f->channel))
STEP(peer_gets_direct, polls(f->peer, SHMBUS_EVENT_DIRECT))
STEP(direct_post_arrives, post_small(f) || peer_gets_direct(f))
STEP(gets_direct, peer_sends(f) || polls(f->bus, SHMBUS_EVENT_DIRECT))
STEP(take_event, shmbus_next_event(f->bus, &f->event, PATIENCE))
STEP(took_direct, f->event.type != SHMBUS_EVENT_DIRECT)
STEP(await_in_vain, gives(shmbus_next_event(f->bus, &f->event, MILLISECOND), ETIMEDOUT))
STEP(watch_channel, shmbus_channel_watch(f->channel, NULL))
STEP(gets_message, peer_posts_large(f) || polls(f->bus, SHMBUS_EVENT_MESSAGE))
STEP(gets_message_in_crowd, gets_message(f) || close_crowd())
STEP(request, shmbus_lock_request(f->lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL))
STEP(peer_requests, open_peers_lock(f) || peer_waits_in_poll(f) ||
			    shmbus_lock_request(f->peers_lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL))
STEP(peer_gets_grant, polls(f->peer, SHMBUS_EVENT_GRANTED))
STEP(request_term, shmbus_election_request(f->election, PATIENCE, NULL))
STEP(gets_grant, shmbus_lock_release(f->peers_lock) || polls(f->bus, SHMBUS_EVENT_GRANTED))
STEP(follow, shmbus_election_watch(f->election, NULL))
STEP(gets_leader, peer_leads(f) || polls(f->bus, SHMBUS_EVENT_LEADER_CHANGED))
STEP(watch_peers, shmbus_peer_watch(f->bus, NULL))
STEP(gets_peer, polls(f->bus, SHMBUS_EVENT_PEER_JOINED))
STEP(use_everything, listen_own(f) || post_large(f) || watch_channel(f) || hold_lock(f) ||
			     watch_peers(f) || get_descriptor(f))

/* The steps that prepare come last. */
const struct scenario core_scenarios[] = {
	SCENARIO("create", open_for_a_group, check, NULL),
	SCENARIO("open", open_own, sees_the_peer, open_peer),
	{ "open a copy", {}, open_own, can_inherit, leave_a_copy },
	SCENARIO("open by a link", open_by_link, sees_the_peer, open_peer, make_link),
	SCENARIO("open to look", open_to_look, sees_the_peer, open_peer),
	SCENARIO("close", close_bus, peer_holds, open_both, use_everything),
	SCENARIO("destroy", destroy, is_destroyed, open_own, close_bus),
	SCENARIO("destroy by a link", destroy_by_link, is_destroyed, open_own, close_bus,
		 make_link),
	SCENARIO("extend to children", extend, is_extended, open_own, note_inheritable),
	SCENARIO("list", list, counted_one, open_both),
	SCENARIO("peers", list_peers, counted_one, open_both),
	SCENARIO("check", check, has_leader, open_both, listen_peer, peer_leads, peer_sends),

	SCENARIO("make a channel", listen_own, post_arrives, open_both),
	SCENARIO("join a channel", listen_own, post_arrives, open_both, listen_peer),
	SCENARIO("close a channel", close_channel, peer_gets_large, open_both, listen_both,
		 post_large),
	SCENARIO("post inline", post_inline, peer_gets_inline, open_both, listen_both,
		 use_first_page),
	SCENARIO("post small", post_small, peer_gets_small, open_both, listen_both, use_first_page),
	SCENARIO("post large", post_large, peer_gets_large, open_both, listen_both, use_first_page),
	SCENARIO("post with a format", post_formatted, peer_gets_inline, open_both, listen_both,
		 use_first_page),
	SCENARIO("post a gap", post_gap, peer_gets_gap, open_both, listen_both, use_first_page),
	SCENARIO("post a batch", post_batch, peer_gets_small, open_both, listen_both),
	SCENARIO("post to a full ring", post_in_vain, is_full, open_both, listen_both, fill_ring),
	SCENARIO("set posts aside", reserve_vast, lost_nothing, open_both, listen_both,
		 get_full_of_unread),
	SCENARIO("reserve", reserve, commit_arrives, open_both, listen_both),
	SCENARIO("commit", commit, peer_gets_large, open_both, listen_both, use_first_page,
		 reserve),
	SCENARIO("receive small", receive_one, received_small, open_both, listen_both,
		 peer_posts_small),
	SCENARIO("receive large", receive_one, received_large, open_both, listen_both,
		 peer_posts_large),
	SCENARIO("wait for a post", receive_in_vain, peers_post_arrives, open_both, listen_both),
	SCENARIO("query channels", query_channels, counted_one, open_both, listen_both),

	SCENARIO("make a lock", open_own_lock, take, open_both),
	SCENARIO("join a lock", open_own_lock, take_in_vain, open_both, peer_holds),
	{ "acquire from the dead", { open_own, open_own_lock }, take, inherited_it, kill_a_holder },
	SCENARIO("wait for a lock", take_in_vain, has_one_holder, open_both, open_own_lock,
		 peer_holds),
	SCENARIO("steal", steal, peer_was_robbed, open_both, open_own_lock, peer_holds),
	SCENARIO("hold", keep_holding, has_one_holder, open_both, hold_lock),
	SCENARIO("release", release, peer_gets_grant, open_both, hold_lock, peer_requests),
	SCENARIO("run under a lock", run_locked, counted_one, open_both),
	SCENARIO("verify a token", verify_token, has_one_holder, open_both, hold_lock),
	SCENARIO("query locks", query_locks, counted_one, open_both, peer_holds),

	SCENARIO("open an election", open_own_election, wins_if_it_runs, open_both),
	{ "campaign", { open_own, open_own_election }, campaign, inherited_it, kill_a_holder },
	SCENARIO("announce", announce, has_leader, open_both, open_own_election, campaign),
	SCENARIO("keep leading", keep_leading, has_leader, open_both, be_leader),
	SCENARIO("resign", resign, peer_leads, open_both, be_leader),
	SCENARIO("lead", lead, counted_one, open_both, open_own_election),
	SCENARIO("get the leader", get_leader, saw_leader, open_both, peer_leads),
	SCENARIO("watch the leader", watch_leader, saw_leader, open_both, peer_leads),
	SCENARIO("wait for a new leader", watch_in_vain, saw_leader, open_both, peer_leads,
		 get_leader),

	SCENARIO("send", send_direct, peer_gets_direct, open_both),
	SCENARIO("send to a poller", send_direct, peer_gets_direct, open_both, peer_waits_in_poll),
	SCENARIO("open an inbox", open_direct, direct_post_arrives, open_both),
	SCENARIO("get the descriptor", get_descriptor, gets_direct, open_both),
	SCENARIO("take an event", take_event, took_direct, open_both, peer_sends),
	SCENARIO("wait for an event", await_in_vain, gets_direct, open_both, get_descriptor),
	SCENARIO("dispatch", dispatch, counted_one, open_both, peer_sends),
	SCENARIO("watch a channel", watch_channel, gets_message, open_both, listen_both),
	SCENARIO("watch one of many", watch_channel, gets_message_in_crowd, open_both, listen_both,
		 watch_crowd),
	SCENARIO("request a lock", request, gets_grant, open_both, open_own_lock, peer_holds),
	SCENARIO("request a term", request_term, gets_grant, open_both, open_own_election,
		 peer_holds),
	SCENARIO("follow an election", follow, gets_leader, open_both, open_own_election),
	SCENARIO("watch peers", watch_peers, gets_peer, open_both),
	{},
};
