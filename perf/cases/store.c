/* The store, beside a Redis of its own on a Unix socket, with no persistence. */
#include "cases.h"
#include "keys.h"
#include "redis.h"

#include <stdlib.h>

#define SECONDS 0.3

/* It has either a store or a connection. */
struct user {
	struct shmbus_store *store;
	redisContext *redis;
	struct keys keys;
	/* The key's number, and then a count of the writes. */
	uint32_t *value;
	size_t size;
};

static void set_next(void *context)
{
	struct user *user = context;
	const struct key *key = keys_next(&user->keys);
	redisReply *reply;

	user->value[0] = key->number;
	user->value[1]++;
	if (user->store) {
		must(shmbus_store_set(user->store, key->text, user->value, user->size, NULL, 0,
				      NULL));
		return;
	}
	reply = redisCommand(user->redis, "SET %s %b", key->text, user->value, user->size);
	require(reply && reply->type == REDIS_REPLY_STATUS, "a SET failed");
	freeReplyObject(reply);
}

static void get_next(void *context)
{
	struct user *user = context;
	const struct key *key = keys_next(&user->keys);
	struct shmbus_item item;
	redisReply *reply;

	if (user->store) {
		must(shmbus_store_get(user->store, key->text, &item));
		require(item.size == user->size && *(const uint32_t *)item.data == key->number,
			"a value is wrong");
		return;
	}
	reply = redisCommand(user->redis, "GET %s", key->text);
	require(reply && reply->len == user->size && *(const uint32_t *)reply->str == key->number,
		"a value is wrong");
	freeReplyObject(reply);
}

static double time_user(const struct benchmark *benchmark, struct user user, void (*step)(void *))
{
	double ns;

	user.keys = keys_make(benchmark->count);
	user.size = benchmark->size;
	user.value = calloc(1, user.size);
	require(user.value, "out of memory");
	for (unsigned i = 0; i < benchmark->count; i++)
		set_next(&user);
	keys_shuffle(&user.keys);
	ns = time_steps(step, &user, SECONDS);
	free(user.value);
	free(user.keys.all);
	return ns;
}

static void compare(const struct benchmark *benchmark, void (*step)(void *), struct result *result)
{
	pid_t server = redis_start();
	redisContext *redis = redis_connect();
	double peer = time_user(benchmark, (struct user){ .redis = redis }, step);
	struct shmbus_store *store;
	struct shmbus *bus;

	redisFree(redis);
	dismiss(server);
	/* A bus of its own, since the index of an earlier case would stay. */
	must(shmbus_open(scratch_path("store"), NULL, &bus));
	must(shmbus_store_open(bus, NULL, &store));
	compare_times(result, time_user(benchmark, (struct user){ .store = store }, step), "Redis",
		      peer);
	shmbus_store_close(store);
	shmbus_close(bus);
	must(shmbus_destroy(scratch_path("store")));
}

static void reads(const struct benchmark *benchmark, struct result *result)
{
	compare(benchmark, get_next, result);
}

static void writes(const struct benchmark *benchmark, struct result *result)
{
	compare(benchmark, set_next, result);
}

const struct benchmark store_benchmarks[] = {
	{ "store get, 1,000 keys", reads, .size = 64, .count = 1000, .faster = 100 },
	{ "store get, 70,000 keys", reads, .size = 64, .count = 70000, .faster = 100 },
	{ "store get, 300 kB", reads, .size = 300000, .count = 20 },
	{ "store set, 1,000 keys", writes, .size = 64, .count = 1000 },
	{ "store set, 300 kB", writes, .size = 300000, .count = 20 },
	{},
};
