/* Crowds of clients, and of handles on channels and elections. */
#include "growth.h"

static void clients(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = open_scratch_bus();
	for (unsigned i = 0; i < job->count; i++)
		shmbus_close(job->handles[i]);
}

static struct shmbus_channel *open_channel(struct job *job, const char *name, uint32_t flags)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = flags };
	struct shmbus_channel *channel;

	must(shmbus_channel_open(job->bus, name, &options, &channel));
	return channel;
}

static void watch_channel(struct job *job, unsigned i, const char *name)
{
	job->handles[i] = open_channel(job, name, 0);
	must(shmbus_channel_watch(job->handles[i], NULL));
}

static void post_once(struct job *job, const char *name)
{
	struct shmbus_channel *sender = open_channel(job, name, SHMBUS_POST_ONLY);

	must(shmbus_post(sender, "news", 4, 0));
	shmbus_channel_close(sender);
}

static void channels(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		watch_channel(job, i, name_of(i));
	for (unsigned i = 0; i < job->count; i++)
		post_once(job, name_of(i));
	for (unsigned i = 0; i < job->count; i++)
		shmbus_channel_close(next_event(job, SHMBUS_EVENT_MESSAGE, 0).channel);
}

static void listeners(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		watch_channel(job, i, "news");
	post_once(job, "news");
	for (unsigned i = 0; i < job->count; i++)
		shmbus_channel_close(next_event(job, SHMBUS_EVENT_MESSAGE, 0).channel);
}

static void senders(struct job *job)
{
	struct shmbus_channel *listener = open_channel(job, "news", 0);
	struct shmbus_message message;
	char news[64] = {};

	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = open_channel(job, "news", SHMBUS_POST_ONLY);
	for (unsigned i = 0; i < 20 * job->count; i++) {
		must(shmbus_post(job->handles[i % job->count], news, sizeof(news), 0));
		must(shmbus_receive(listener, &message, 0));
	}
	for (unsigned i = 0; i < job->count; i++)
		shmbus_channel_close(job->handles[i]);
	shmbus_channel_close(listener);
}

static void followers(struct job *job)
{
	struct shmbus_election *leader, *follower;

	must(shmbus_election_open(job->bus, "post", &leader));
	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_election_open(job->bus, "post", &follower));
		must(shmbus_election_watch(follower, NULL));
		job->handles[i] = follower;
	}
	must(shmbus_campaign(leader, 0, NULL));
	must(shmbus_announce(leader, "me", 2));
	for (unsigned i = 0; i < job->count; i++)
		shmbus_election_close(next_event(job, SHMBUS_EVENT_LEADER_CHANGED, 0).election);
	shmbus_election_close(leader);
}

static void peers(struct job *job)
{
	struct job watcher = { .bus = open_scratch_bus() };

	must(shmbus_peer_watch(watcher.bus, NULL));
	next_event(&watcher, SHMBUS_EVENT_PEER_JOINED, 0);
	for (unsigned i = 0; i < job->count; i++) {
		job->handles[i] = open_scratch_bus();
		must(shmbus_send(watcher.bus,
				 next_event(&watcher, SHMBUS_EVENT_PEER_JOINED, 0).peer->client,
				 "hello", 5, 0));
	}
	for (unsigned i = 0; i < job->count; i++) {
		shmbus_close(job->handles[i]);
		next_event(&watcher, SHMBUS_EVENT_PEER_LEFT, 0);
	}
	shmbus_close(watcher.bus);
}

const struct benchmark handle_growth_benchmarks[] = {
	{ "growth, 2,000 clients", GROWTH(clients, 2000) },
	{ "growth, 1,000 peers", GROWTH(peers, 1000) },
	{ "growth, 10,000 channels", GROWTH(channels, 10000) },
	{ "growth, 10,000 listeners", GROWTH(listeners, 10000) },
	{ "growth, 10,000 senders", GROWTH(senders, 10000) },
	{ "growth, 10,000 followers", GROWTH(followers, 10000) },
	{},
};
