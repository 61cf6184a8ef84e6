/* The coherent cache, across the bridge. */
#include "network.h"

SUITE(caching);

static struct shmbus_cache *open_cache(const char *machine)
{
	struct shmbus_cache *cache;

	must_succeed(shmbus_cache_open(open_machine(machine), "users", NULL, &cache));
	return CLOSE_LATER(shmbus_cache_close, cache);
}

static int load_tagged(void *tag, const void *key, size_t size, struct shmbus_load *load)
{
	must_succeed(shmbus_load_tag(load, tag, strlen(tag)));
	return shmbus_load_set(load, key, size);
}

/* With a tag, it is loaded if it is missing. */
static bool get(struct shmbus_cache *cache, const char *key, char *tag)
{
	struct shmbus_buffer value = {};
	int rc = shmbus_cache_get(cache, key, strlen(key), tag ? load_tagged : NULL, tag, &value);

	free(value.data);
	return rc == 0;
}

TEST(caching, keys_and_tags_are_invalidated_on_every_bus)
{
	struct shmbus_cache *caches[] = { open_cache("b"), open_cache("c") };

	start_broker("");
	start_bridge("a", "cache:users");
	start_bridge("b", "cache:users");
	start_bridge("c", "cache:users");
	/* A bus's first frames flush the others, so those must be over. */
	for (const char *from = "abc"; *from; from++) {
		struct shmbus_channel *b = open_channel(open_machine("b"), "cache:users",
							SHMBUS_LOSSY),
				      *c = open_channel(open_machine("c"), "cache:users",
							SHMBUS_LOSSY);

		post_text(open_sender((char[]){ *from, '\0' }, "cache:users"), "mark");
		expect_text_after_gaps(b, "mark");
		expect_text_after_gaps(c, "mark");
	}
	for (size_t i = 0; i < G_N_ELEMENTS(caches); i++)
		must(get(caches[i], "ada", "red") && get(caches[i], "bob", "blue") &&
		     get(caches[i], "cy", "green"));
	expect_output("busctl --bus a invalidate users ada && "
		      "busctl --bus a invalidate users --tag blue",
		      "");
	for (size_t i = 0; i < G_N_ELEMENTS(caches); i++) {
		EVENTUALLY(!get(caches[i], "bob", NULL));
		must(!get(caches[i], "ada", NULL) && get(caches[i], "cy", NULL));
	}
}

TEST(caching, an_invalidation_that_no_bridge_saw_flushes_the_other_buses)
{
	struct shmbus_cache *cache = open_cache("b");
	struct child *bridge;

	start_broker("");
	start_bridge("b", "cache:users");
	must(get(cache, "ada", "red"));
	expect_output("busctl --bus a invalidate users ada", "");
	bridge = start_bridge("a1", "cache:users");
	EVENTUALLY(!get(cache, "ada", NULL));

	must(get(cache, "ada", "red"));
	kill_child(bridge);
	expect_output("busctl --bus a invalidate users ada", "");
	start_bridge("a2", "cache:users");
	EVENTUALLY(!get(cache, "ada", NULL));
}

TEST(caching, a_broker_restart_flushes)
{
	struct shmbus_cache *cache = open_cache("a");
	struct child *broker = start_broker("");

	start_bridge("a", "cache:users");
	kill_child(broker);
	must(get(cache, "ada", "red"));
	start_broker("");
	await_bridging("a", 2);
	must(!get(cache, "ada", NULL));
}
