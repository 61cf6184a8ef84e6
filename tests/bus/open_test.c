/* Creating, finding and removing a bus. */
#include "test.h"

#include <linux/seccomp.h>
#include <sys/stat.h>
#include <sys/syscall.h>

SUITE(opening);

#define RACERS 16

TEST(opening, a_new_bus_is_private_and_small)
{
	struct stat file;

	umask(0);
	open_bus();
	must_succeed(stat(bus_file(), &file));
	cr_assert_eq(file.st_mode & ALLPERMS, 0600);
	cr_assert_leq(bus_bytes(), (long long)MIB);
}

static void open_on_cue(void *)
{
	await_cue();
	say(try_acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE));
	stay();
}

TEST(opening, racing_creators_end_up_on_one_bus)
{
	for (int round = 0; round < 10; round++) {
		struct child *racers[RACERS];
		int winners = 0;

		for (int i = 0; i < RACERS; i++)
			racers[i] = spawn(open_on_cue, NULL);
		for (int i = 0; i < RACERS; i++)
			tell(racers[i]);
		for (int i = 0; i < RACERS; i++)
			winners += hear(racers[i]) == 0;
		cr_assert_eq(winners, 1);
		kill_all_children();
		must_succeed(shmbus_destroy(NULL));
	}
}

TEST(opening, the_name_comes_from_the_call_then_the_environment)
{
	struct shmbus *bus;

	setenv("SHMBUS", "other", true);
	must_succeed(shmbus_open("named", NULL, &bus));
	shmbus_close(bus);
	must_succeed(shmbus_open(NULL, NULL, &bus));
	shmbus_close(bus);
	must_succeed(shmbus_open("./by-path", NULL, &bus));
	shmbus_close(bus);
	must_succeed(access("by-path", F_OK));
	must_succeed(shmbus_destroy("named"));
	must_succeed(shmbus_destroy("other"));
	must_fail(shmbus_destroy("default"), ENOENT, "no bus");
}

TEST(opening, looking_creates_nothing_and_cannot_take_part)
{
	struct shmbus_channel *channel;
	struct shmbus *bus;

	must_fail(open_bus_with((struct shmbus_options){ .flags = SHMBUS_EXISTING }, &bus), ENOENT,
		  bus_file());
	must_fail(open_bus_with((struct shmbus_options){ .flags = SHMBUS_INSPECT }, &bus), ENOENT,
		  bus_file());
	cr_assert_neq(access(bus_file(), F_OK), 0);
	open_bus();
	bus = inspect_bus();
	cr_assert_eq(shmbus_client_id(bus), 0);
	must_fail(shmbus_channel_open(bus, "news", NULL, &channel), EROFS, "SHMBUS_INSPECT");
}

TEST(opening, bad_options_are_named)
{
	struct {
		struct shmbus_options known;
		uint64_t later;
	} newer = { { .size = sizeof(newer) }, 1 };
	struct shmbus *bus;

	must_fail(shmbus_open(NULL, &(struct shmbus_options){}, &bus), EINVAL, ".size");
	must_fail(shmbus_open(NULL, &newer.known, &bus), EINVAL, "does not have");
	must_fail(open_bus_with((struct shmbus_options){ .flags = 0x80 }, &bus), EINVAL, "flags");
	must_fail(open_bus_with((struct shmbus_options){ .mode = 660 }, &bus), EINVAL, "octal");
	must_fail(open_bus_with((struct shmbus_options){ .max_size = 1 }, &bus), EINVAL, "1 MiB");
	must_fail(shmbus_open("/no/such/folder", NULL, &bus), ENOENT, "/no/such");
	cr_assert_null(bus);
	newer.later = 0;
	must_succeed(shmbus_open(NULL, &newer.known, &bus));
	shmbus_close(bus);
}

TEST(opening, a_client_id_is_never_given_out_again)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (int i = 0; i < 500; i++) {
		struct shmbus *bus = disown(open_bus());

		cr_assert(g_hash_table_add(seen, GSIZE_TO_POINTER(shmbus_client_id(bus))));
		shmbus_close(bus);
	}
}

static void say_bus_id(void *)
{
	say((int64_t)shmbus_bus_id(open_bus()));
}

TEST(opening, a_bus_keeps_its_id_and_the_next_of_its_name_has_another)
{
	struct child *creator = spawn(say_bus_id, NULL);
	uint64_t id = (uint64_t)hear(creator);

	must(await_exit(creator) == 0);
	must(shmbus_bus_id(open_bus()) == id && shmbus_bus_id(inspect_bus()) == id);
	close_all();
	must_succeed(shmbus_destroy(NULL));
	must(shmbus_bus_id(open_bus()) != id && shmbus_bus_id(NULL) == 0);
}

TEST(opening, only_destroy_removes_a_bus_and_only_an_unused_one)
{
	struct shmbus *bus = disown(open_bus());
	struct child *listener = spawn_idle_listener("news", 0);

	shmbus_close(bus);
	must_fail(shmbus_destroy(NULL), EBUSY, "in use");
	kill_child(listener);
	must_succeed(access(bus_file(), F_OK));
	must_succeed(shmbus_destroy(NULL));
	cr_assert_neq(access(bus_file(), F_OK), 0);
}

/* The thread is the last thing that an open needs, so it has the most to undo. */
static void open_with_no_thread_to_be_had(void *)
{
	struct shmbus *bus;

	forbid_system_call(SYS_clone3, SECCOMP_RET_ERRNO | EAGAIN);
	forbid_system_call(SYS_clone, SECCOMP_RET_ERRNO | EAGAIN);
	must_fail(shmbus_open(NULL, NULL, &bus), ENOMEM, "cannot start the thread");
}

TEST(opening, a_failed_one_removes_no_bus)
{
	acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE);
	close_all();
	cr_assert_eq(await_exit(spawn(open_with_no_thread_to_be_had, NULL)), 0);
	cr_assert_eq(acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE).previous,
		     SHMBUS_PREVIOUS_RELEASED);
}

static void destroy_for_ever(void *removed)
{
	for (unsigned turn = 0;; turn++) {
		int rc = shmbus_destroy(NULL);

		must(rc == 0 || rc == -EBUSY || rc == -ENOENT);
		g_atomic_int_add((int *)removed, rc == 0);
		/* From none to 4 ms, so that it comes at every point of an open, and after one. */
		g_usleep((1u << turn % 13) - 1);
	}
}

TEST(opening, destroy_never_takes_a_bus_from_a_client)
{
	int *removed = shared_memory(sizeof(*removed));
	struct child *destroyer = spawn(destroy_for_ever, removed);

	for (int opened = 0; opened < 20 || g_atomic_int_get(removed) < 100;) {
		struct shmbus *first, *second;
		struct shmbus_lock *held;
		int rc = shmbus_open(NULL, NULL, &first);

		/* A slow open can lose the race at every attempt. */
		if (rc == -EBUSY)
			continue;
		must_succeed(rc);
		opened++;
		second = disown(open_bus());
		held = disown(open_lock(first, "one"));
		acquire(held, SHMBUS_EXCLUSIVE);
		cr_assert_str_eq(lock_picture(second, "one"), "X");
		shmbus_lock_close(held);
		shmbus_close(first);
		shmbus_close(second);
	}
	kill_child(destroyer);
}

static void describe_bus(void *text, const struct shmbus_bus_info *bus)
{
	g_string_append_printf(text, "%s:%u%s ", bus->name, bus->clients, bus->problem ? "!" : "");
}

TEST(opening, the_list_has_each_bus_and_its_clients)
{
	g_autofree char *junk = g_strdup_printf("shmbus.%u.junk", geteuid());
	g_autoptr(GString) text = g_string_new("");

	open_bus();
	open_bus();
	kill_child(spawn_idle_listener("news", 0));
	must(g_file_set_contents_full(junk, "junk", -1, 0, 0600, NULL));
	must_succeed(shmbus_list(describe_bus, text));
	cr_assert_str_eq(text->str, "default:2 junk:0! ");
}
