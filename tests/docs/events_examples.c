/* The fragments of events.md. */
#include "store.h"
#include "test.h"

#include <poll.h>

SUITE(events);

static void handle(const struct shmbus_event *event)
{
	must(event->type == SHMBUS_EVENT_MESSAGE && strcmp(event->context, "the cache") == 0);
	say((int64_t)event->message.size);
}

/* In a child, since it never ends. */
static void run_event_loop(void *cache)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *invalidations = open_channel(bus, "invalidations", 0);

	say(0);
#include "events.events.inc"
}

TEST(events, the_loop)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "invalidations", SHMBUS_POST_ONLY);
	struct child *loop = spawn(run_event_loop, "the cache");

	hear(loop);
	post_text(sender, "row");
	must(hear(loop) == 3);
	post_text(sender, "another");
	must(hear(loop) == 7);
}

TEST(events, direct_messages)
{
	struct shmbus *bus = open_bus(), *asker = open_bus();
	struct shmbus_event event;
	const char *reply = "answer";
	size_t size = strlen(reply);
	int64_t timeout = PATIENCE;

	must_succeed(shmbus_send(asker, shmbus_client_id(bus), "question", 8, 0));
	event = expect_event(bus, SHMBUS_EVENT_DIRECT);
#include "events.direct-messages.inc"
	event = expect_event(asker, SHMBUS_EVENT_DIRECT);
	must(event.message.size == size && memcmp(event.message.data, reply, size) == 0);
}

static struct shmbus_load *asked;

static void ask_source(const char *key, struct shmbus_load *load)
{
	must(strcmp(key, "ada") == 0);
	asked = load;
}

TEST(events, filling_a_cache)
{
	struct shmbus_cache *cache = open_cache(open_bus(), CACHE_OPTIONS());
	struct shmbus_buffer value = {};
	struct shmbus_load *load = NULL;
	const char *answer = "red team";
	size_t size = strlen(answer);

#include "events.filling-a-cache-without-blocking.inc"
	must(asked && asked == load);
#include "events.filling-a-cache-without-blocking.2.inc"
	must_succeed(shmbus_cache_get(cache, "ada", 3, NULL, NULL, &value));
	must(strcmp(value.data, answer) == 0);
	free(value.data);
}
