#include "redis.h"

#include "harness.h"
#include "peers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void run_server(void *, unsigned)
{
	unpin();
	/* With no limit on what a subscriber may lag, it loses nothing. */
	execlp("redis-server", "redis-server", "--port", "0", "--unixsocket",
	       scratch_path(REDIS_SOCKET), "--save", "", "--logfile", "/dev/null",
	       "--client-output-buffer-limit", "pubsub 0 0 0", NULL);
	give_up("cannot run redis-server");
}

redisContext *redis_connect(void)
{
	for (int tries = 0; tries < 5000; tries++, usleep(1000)) {
		redisContext *redis = redisConnectUnix(scratch_path(REDIS_SOCKET));

		if (redis && !redis->err)
			return redis;
		redisFree(redis);
	}
	give_up("cannot connect to Redis");
}

pid_t redis_start(void)
{
	pid_t server = spawn(1, run_server, NULL);

	redisFree(redis_connect());
	return server;
}

/* Returns the reply's type. */
static int discard(redisReply *reply)
{
	int type;

	require(reply && reply->type != REDIS_REPLY_ERROR, "Redis refused a command");
	type = reply->type;
	freeReplyObject(reply);
	return type;
}

struct end {
	redisContext *redis;
	const char *topic;
	redisReply *message;
};

static struct end *open_end(const char *topic)
{
	struct end *end = malloc(sizeof(*end));

	require(end, "out of memory");
	*end = (struct end){ redis_connect(), topic, NULL };
	return end;
}

static void *open_sender(const char *topic, unsigned)
{
	struct end *end = open_end(topic);

	/* So that it never waits for the server, and a batch is one write. */
	redisAppendCommand(end->redis, "CLIENT REPLY OFF");
	return end;
}

static void *open_receiver(const char *topic, unsigned)
{
	struct end *end = open_end(topic);

	discard(redisCommand(end->redis, "SUBSCRIBE %s", topic));
	return end;
}

static void send_messages(void *sender, const struct shmbus_payload *messages, size_t count)
{
	struct end *end = sender;

	for (size_t i = 0; i < count; i++)
		redisAppendCommandArgv(
			end->redis, 3, (const char *[]){ "PUBLISH", end->topic, messages[i].data },
			(size_t[]){ strlen("PUBLISH"), strlen(end->topic), messages[i].size });
	for (int is_done = 0; !is_done;)
		require(redisBufferWrite(end->redis, &is_done) == REDIS_OK,
			"cannot write to Redis");
}

static struct shmbus_payload receive_message(void *receiver)
{
	struct end *end = receiver;

	freeReplyObject(end->message);
	require(redisGetReply(end->redis, (void **)&end->message) == REDIS_OK &&
			end->message->elements == 3,
		"cannot read from Redis");
	return (struct shmbus_payload){ end->message->element[2]->str,
					end->message->element[2]->len };
}

static void close_end(void *context)
{
	struct end *end = context;

	freeReplyObject(end->message);
	redisFree(end->redis);
	free(end);
}

const struct transport redis_transport = { "Redis",   open_sender,   open_receiver,
					   NULL,      send_messages, receive_message,
					   close_end, redis_start };

static void *open_locker(void)
{
	return redis_connect();
}

static void lock(void *redis)
{
	while (discard(redisCommand(redis, "SET lock 1 NX")) == REDIS_REPLY_NIL)
		;
}

static void unlock(void *redis)
{
	discard(redisCommand(redis, "DEL lock"));
}

static void close_locker(void *redis)
{
	redisFree(redis);
}

const struct locker redis_locker = { "Redis SET NX", open_locker,  lock,
				     unlock,         close_locker, redis_start };
