/* Ten times as many clients and names crash as the tables hold, and all their room is reused. */
#include "test.h"

#include <sys/stat.h>

TestSuite(leaks, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 600);

#define TABLEFULS 10

/*
 * The index of a name table gains a level when one bucket overflows, which is a matter of chance at
 * some loads. At an eighth of a table, the first child is sure to add the last level needed.
 */
#define CHILDREN_PER_TABLEFUL 8

struct crowd {
	void (*take)(struct shmbus *bus, const char *name);
	unsigned first;
	unsigned count;
};

static void take_and_stay(void *argument)
{
	const struct crowd *crowd = argument;
	struct shmbus *bus = open_bus();
	char name[16];

	for (unsigned number = crowd->first; number < crowd->first + crowd->count; number++) {
		snprintf(name, sizeof(name), "n%u", number);
		crowd->take(bus, name);
	}
	say(0);
	stay();
}

static off_t bus_length(void)
{
	struct stat file;

	must_succeed(stat(bus_file(), &file));
	return file.st_size;
}

static void crash_tablefuls(void (*take)(struct shmbus *, const char *), unsigned table_size,
			    unsigned per_child)
{
	/* It stays, so that no newcomer finds the bus unused and clears it all at once. */
	struct shmbus *survivor = open_bus();
	long long peak_bytes = 0;
	off_t peak_length = 0;

	for (unsigned first = 0; first < TABLEFULS * table_size; first += per_child) {
		struct child *child =
			spawn(take_and_stay, &(struct crowd){ take, first, per_child });

		describe_failures("after %u had crashed", first);
		hear(child);
		kill_child(child);
		/* Not the first child alone: a table grows in steps, and it leaves some unused. */
		if (first < table_size) {
			peak_bytes = bus_bytes();
			peak_length = bus_length();
		}
		must(bus_bytes() <= peak_bytes && bus_length() <= peak_length);
	}
	take(survivor, "still works");
}

static void take_client(struct shmbus *, const char *)
{
	open_bus();
}

static void take_channel(struct shmbus *bus, const char *name)
{
	must_succeed(post_pattern(open_channel(bus, name, 0), 64, 0, 0));
}

static void take_lock(struct shmbus *bus, const char *name)
{
	must_succeed(try_acquire(open_lock(bus, name), SHMBUS_EXCLUSIVE));
}

TEST(leaks, of_clients)
{
	/* Each has four descriptors, of the usual limit of 1024. */
	crash_tablefuls(take_client, 4096, 128);
}

TEST(leaks, of_channels)
{
	crash_tablefuls(take_channel, 16384, 16384 / CHILDREN_PER_TABLEFUL);
}

TEST(leaks, of_lock_names)
{
	crash_tablefuls(take_lock, 1 << 20, (1 << 20) / CHILDREN_PER_TABLEFUL);
}
