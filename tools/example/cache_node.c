/* The file to copy: all that the demo's processes do with shmbus. */
#include "cache_node.h"

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <shmbus.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A message is one key, or this. Eight bytes travel inside the ring entry, the fastest way. */
#define EVERY_KEY UINT64_MAX

struct cache_node {
	struct source *source;
	const char *label;
	struct shmbus *bus;
	struct shmbus_election *election;
	pthread_t campaigner;

	/* Guards the cache, and `channel`, since a handle is for one thread at a time. */
	pthread_mutex_t mutex;
	struct shmbus_channel *channel;
	bool cached[KEYS];
	uint64_t values[KEYS];
	struct cache_counters counters;

	/* While it leads. */
	pthread_t writer;
	atomic_bool writing;
};

static void must(int rc)
{
	if (rc < 0)
		errx(EXIT_FAILURE, "%s", shmbus_last_error());
}

static void forget(struct cache_node *node, uint64_t key)
{
	if (key < KEYS)
		node->cached[key] = false;
	else
		memset(node->cached, 0, sizeof(node->cached));
}

/* Polling takes a few nanoseconds, so every get can afford to catch up first. */
static void apply_invalidations(struct cache_node *node)
{
	struct shmbus_message message;
	int rc;

	while ((rc = shmbus_receive(node->channel, &message, 0)) != -EAGAIN) {
		uint64_t key = EVERY_KEY; /* which is also the answer to a gap */

		if (rc != -EOVERFLOW)
			must(rc);
		if (message.size == sizeof(key))
			memcpy(&key, message.data, sizeof(key));
		forget(node, key);
		node->counters.invalidations_received++;
	}
}

uint64_t cache_node_get(struct cache_node *node, uint64_t key)
{
	uint64_t value;

	pthread_mutex_lock(&node->mutex);
	apply_invalidations(node);
	node->counters.hits += node->cached[key];
	if (!node->cached[key])
		node->values[key] = node->source->values[key];
	node->cached[key] = true;
	value = node->values[key];
	pthread_mutex_unlock(&node->mutex);
	return value;
}

/* Apply it here, then broadcast it. A post never comes back to the handle that made it. */
static void invalidate(struct cache_node *node, uint64_t key)
{
	pthread_mutex_lock(&node->mutex);
	forget(node, key);
	node->counters.invalidations_made++;
	must(shmbus_post(node->channel, &key, sizeof(key), SHMBUS_FOREVER));
	pthread_mutex_unlock(&node->mutex);
}

static void *write_to_source(void *context)
{
	struct cache_node *node = context;

	for (uint64_t key = 0; node->writing && node->source->writes_left > 0;
	     key = (key + 7) % KEYS) {
		node->source->values[key]++;
		usleep(50); /* the write's commit, and the worst moment to be killed in */
		invalidate(node, key);
		node->source->writes_left--;
	}
	return NULL;
}

/* Runs once elected, before anyone is told. The last leader is no longer running by then. */
static int start_leading(void *context, const struct shmbus_grant *grant)
{
	struct cache_node *node = context;

	/* It may have died between a write and its invalidation. */
	if (grant->previous != SHMBUS_PREVIOUS_RELEASED)
		invalidate(node, EVERY_KEY);
	node->writing = true;
	return -pthread_create(&node->writer, NULL, write_to_source, node);
}

/* Runs before the next leader starts. */
static void stop_leading(void *context)
{
	struct cache_node *node = context;

	node->writing = false;
	pthread_join(node->writer, NULL);
}

static void *campaign(void *context)
{
	struct cache_node *node = context;
	struct shmbus_leader_callbacks callbacks = {
		.size = sizeof(callbacks),
		.start = start_leading,
		.stop = stop_leading,
		.context = node,
		.value = node->label,
		.value_size = strlen(node->label),
	};
	int rc;

	/* If its lock is stolen it has stopped leading, and queues again. */
	while ((rc = shmbus_lead(node->election, &callbacks, SHMBUS_FOREVER)) == -ENOLCK)
		;
	if (rc != -ECANCELED)
		must(rc);
	return NULL;
}

struct cache_node *cache_node_start(const char *bus_name, struct source *source, const char *label)
{
	/* A cache can always start over, so one that is idle or frozen should slow nobody down.
	 * (A handle that only sends would be SHMBUS_POST_ONLY.) */
	struct shmbus_channel_options lossy = { .size = sizeof(lossy), .flags = SHMBUS_LOSSY };
	struct cache_node *node = malloc(sizeof(*node));

	if (!node)
		errx(EXIT_FAILURE, "out of memory");
	*node = (struct cache_node){ source, label, .mutex = PTHREAD_MUTEX_INITIALIZER };
	must(shmbus_open(bus_name, NULL, &node->bus));
	must(shmbus_channel_open(node->bus, "invalidations", &lossy, &node->channel));
	must(shmbus_election_open(node->bus, "writer", &node->election));
	if (pthread_create(&node->campaigner, NULL, campaign, node) != 0)
		errx(EXIT_FAILURE, "cannot start a thread");
	return node;
}

void cache_node_retire(struct cache_node *node)
{
	shmbus_election_cancel(node->election);
	pthread_join(node->campaigner, NULL);
}

struct cache_counters cache_node_counters(struct cache_node *node)
{
	struct cache_counters counters;

	pthread_mutex_lock(&node->mutex);
	counters = node->counters;
	pthread_mutex_unlock(&node->mutex);
	return counters;
}

void cache_node_close(struct cache_node *node)
{
	shmbus_election_close(node->election);
	shmbus_channel_close(node->channel);
	shmbus_close(node->bus);
	free(node);
}
