/* The fragments of cache.md. */
#include "test.h"

SUITE(cache);

struct user {
	char team[16];
};

struct database {
	struct user ada;
	int reads;
};

static struct user read_user(struct database *db, const void *key, size_t size)
{
	must(size == 3 && memcmp(key, "ada", size) == 0);
	db->reads++;
	return db->ada;
}

static void write_user(struct database *db, const char *key, const struct user *user)
{
	must(strcmp(key, "ada") == 0);
	db->ada = *user;
}

#include "cache.cache.functions.inc"

TEST(cache, loading_and_changing_the_source)
{
	struct database *db = &(struct database){ .ada = { "red" } };
	struct shmbus *bus = open_bus();
	struct user user = { "blue" };
	struct shmbus_cache *cache;

#include "cache.cache.inc"
	must_succeed(shmbus_cache_get(cache, "ada", 3, load_user, db, &value));
	must(strcmp(value.data, "red") == 0 && db->reads == 1);
#include "cache.changing-the-source.inc"
	must_succeed(shmbus_cache_get(cache, "ada", 3, load_user, db, &value));
	must(strcmp(value.data, "blue") == 0 && db->reads == 2);
	free(value.data);
	shmbus_cache_close(cache);
}
