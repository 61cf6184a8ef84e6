/* Crowds of everything but locks. */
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

static void keys(struct job *job)
{
	struct shmbus_store *store;
	struct shmbus_item item;

	must(shmbus_store_open(job->bus, NULL, &store));
	for (unsigned i = 0; i < job->count; i++)
		must(shmbus_store_set(store, name_of(i), &i, sizeof(i), NULL, 0, NULL));
	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_store_get(store, name_of(i), &item));
		must(shmbus_store_delete(store, name_of(i), NULL, 0));
	}
	shmbus_store_close(store);
}

static void echo(void *, struct shmbus_request *call)
{
	shmbus_respond(call, call->data, call->size);
}

static struct shmbus_server *serve(struct job *job)
{
	struct shmbus_service service = { .size = sizeof(service), .handle = echo };
	struct shmbus_server *server;

	must(shmbus_serve(job->bus, "echo", &service, &server));
	return server;
}

static void calls(struct job *job)
{
	struct shmbus_server *server = serve(job);
	struct shmbus_caller *caller;

	must(shmbus_caller_open(job->bus, "echo", &caller));
	for (unsigned i = 0; i < job->count; i++)
		must(shmbus_call_async(caller, &i, sizeof(i), NULL, NULL));
	for (unsigned i = 0; i < job->count; i++)
		next_event(job, SHMBUS_EVENT_REPLY, 0);
	shmbus_caller_close(caller);
	shmbus_server_close(server);
}

static void callers(struct job *job)
{
	struct shmbus_server *server = serve(job);
	struct shmbus_caller *caller;

	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_caller_open(job->bus, "echo", &caller));
		must(shmbus_call_async(caller, &i, sizeof(i), NULL, NULL));
		next_event(job, SHMBUS_EVENT_REPLY, 0);
		job->handles[i] = caller;
	}
	for (unsigned i = 0; i < job->count; i++)
		shmbus_caller_close(job->handles[i]);
	shmbus_server_close(server);
}

static void cache_members(struct job *job)
{
	struct shmbus_cache *cache;

	for (unsigned i = 0; i < job->count; i++) {
		must(shmbus_cache_open(job->bus, "pages", NULL, &cache));
		job->handles[i] = cache;
	}
	for (unsigned i = 0; i < job->count; i++)
		shmbus_cache_close(job->handles[i]);
}

const struct benchmark handle_growth_benchmarks[] = {
	{ "growth, 2,000 clients", GROWTH(clients, 2000) },
	{ "growth, 10,000 channels", GROWTH(channels, 10000) },
	{ "growth, 10,000 listeners", GROWTH(listeners, 10000) },
	{ "growth, 10,000 senders", GROWTH(senders, 10000) },
	{ "growth, 10,000 followers", GROWTH(followers, 10000) },
	{ "growth, 500,000 keys", GROWTH(keys, 500000) },
	{ "growth, 50,000 calls", GROWTH(calls, 50000) },
	{ "growth, 2,000 callers", GROWTH(callers, 2000) },
	{ "growth, 1,000 cache members", GROWTH(cache_members, 1000) },
	{},
};
