/* The time for each unit of a job, against that in a job a tenth as large. Each has a new bus. */
#include "cases.h"

#include <stdlib.h>
#include <sys/resource.h>

#define SECONDS 0.3

struct job {
	struct shmbus *bus;
	unsigned count;
	void **handles;
};

static const char *name_of(unsigned number)
{
	static char name[32];

	snprintf(name, sizeof(name), "name %u", number);
	return name;
}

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

static struct shmbus_event next_event(struct job *job, enum shmbus_event_type type)
{
	struct shmbus_event event;

	must(shmbus_next_event(job->bus, &event, SHMBUS_FOREVER));
	require(event.type == type && !event.error, "an event was not the one that was due");
	return event;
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
		shmbus_channel_close(next_event(job, SHMBUS_EVENT_MESSAGE).channel);
}

static void listeners(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		watch_channel(job, i, "news");
	post_once(job, "news");
	for (unsigned i = 0; i < job->count; i++)
		shmbus_channel_close(next_event(job, SHMBUS_EVENT_MESSAGE).channel);
}

static struct shmbus_lock *request(struct job *job, const char *name, unsigned flags)
{
	struct shmbus_lock *lock;

	must(shmbus_lock_open(job->bus, name, &lock));
	must(shmbus_lock_request(lock, flags, SHMBUS_FOREVER, NULL));
	return lock;
}

static void release_in_turn(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++) {
		require(next_event(job, SHMBUS_EVENT_GRANTED).lock == job->handles[i],
			"a lock was granted out of turn");
		shmbus_lock_close(job->handles[i]);
	}
}

static void lock_names(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, name_of(i), SHMBUS_EXCLUSIVE);
	release_in_turn(job);
}

static void waiters(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, "queue", SHMBUS_EXCLUSIVE);
	release_in_turn(job);
}

static void shared_waiters(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, "queue", i ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE);
	release_in_turn(job);
}

static void mixed_waiters(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, "queue", i % 5 ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE);
	release_in_turn(job);
}

static void quitters(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++)
		job->handles[i] = request(job, "queue", SHMBUS_EXCLUSIVE);
	for (unsigned i = 1; i <= job->count; i++)
		shmbus_lock_close(job->handles[i % job->count]);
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

static void calls(struct job *job)
{
	struct shmbus_service service = { .size = sizeof(service), .handle = echo };
	struct shmbus_server *server;
	struct shmbus_caller *caller;

	must(shmbus_serve(job->bus, "echo", &service, &server));
	must(shmbus_caller_open(job->bus, "echo", &caller));
	for (unsigned i = 0; i < job->count; i++)
		must(shmbus_call_async(caller, &i, sizeof(i), NULL, NULL));
	for (unsigned i = 0; i < job->count; i++)
		next_event(job, SHMBUS_EVENT_REPLY);
	shmbus_caller_close(caller);
	shmbus_server_close(server);
}

static double time_each(void (*work)(struct job *), unsigned count)
{
	struct job job = { open_scratch_bus(), count, calloc(count, sizeof(void *)) };
	uint64_t done = 0;
	int64_t start, elapsed;

	require(job.handles, "out of memory");
	/* The first time also grows the bus. */
	work(&job);
	for (start = now_ns(); (elapsed = now_ns() - start) < (int64_t)(SECONDS * 1e9);
	     done += count)
		work(&job);
	shmbus_close(job.bus);
	free(job.handles);
	return (double)elapsed / (double)done;
}

static void against_a_tenth(const struct benchmark *benchmark, struct result *result)
{
	double each[2];
	struct rlimit files;

	require(getrlimit(RLIMIT_NOFILE, &files) == 0, "cannot read the limit on descriptors");
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	for (int i = 0; i < 2; i++) {
		shmbus_destroy(scratch_path("bus"));
		each[i] = time_each(benchmark->work, i ? benchmark->count / 10 : benchmark->count);
	}
	compare_times(result, each[0], "a tenth", each[1]);
}

/* Twice as long allows for the larger job's falling out of the processor's caches. */
#define GROWTH(job, size) against_a_tenth, .work = (job), .count = (size), .within = 2

const struct benchmark growth_benchmarks[] = {
	{ "growth, 2,000 clients", GROWTH(clients, 2000) },
	{ "growth, 10,000 channels", GROWTH(channels, 10000) },
	{ "growth, 10,000 listeners", GROWTH(listeners, 10000) },
	{ "growth, 100,000 lock names", GROWTH(lock_names, 100000) },
	{ "growth, 10,000 waiters", GROWTH(waiters, 10000) },
	{ "growth, 10,000 waiters, shared", GROWTH(shared_waiters, 10000) },
	{ "growth, 10,000 waiters, mixed", GROWTH(mixed_waiters, 10000) },
	{ "growth, 10,000 waiters quit", GROWTH(quitters, 10000) },
	{ "growth, 500,000 keys", GROWTH(keys, 500000) },
	{ "growth, 50,000 calls", GROWTH(calls, 50000) },
	{},
};
