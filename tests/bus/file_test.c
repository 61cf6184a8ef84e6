/* What can happen to a bus's file, and what can be in its place. */
#include "shell.h"
#include "test.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/seccomp.h>
#include <sys/stat.h>

SUITE(file);

#define LAYOUT_OFFSET 8
#define WORD_BITS_OFFSET 12
#define PLATFORM_OFFSET 16
#define FEATURES_OFFSET 40
#define MEMBER 61001
#define STRANGER 61002
#define TEAM 61003

static void make_bus(void)
{
	unlink(bus_file());
	acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE);
	close_all();
}

static void overwrite(off_t offset, const char *bytes)
{
	int fd = open(bus_file(), O_WRONLY);

	must(pwrite(fd, bytes, strlen(bytes), offset) > 0);
	close(fd);
}

static void expect_refusal(int code, const char *words)
{
	struct shmbus *bus;

	expect_output("cp shmbus.*.default before", "");
	must_fail(shmbus_open(NULL, NULL, &bus), code, words);
	expect_output("cmp shmbus.*.default before && rm shmbus.*.default", "");
}

TEST(file, that_of_another_build_is_refused_naming_both_sides)
{
	make_bus();
	overwrite(LAYOUT_OFFSET, "\x63");
	expect_refusal(EPROTO, "has layout 99 for 64-bit glibc");
	cr_assert(strstr(shmbus_last_error(), "this build has layout 1 "));
	make_bus();
	overwrite(WORD_BITS_OFFSET, "\x20");
	expect_refusal(EPROTO, "32-bit");
	make_bus();
	overwrite(PLATFORM_OFFSET, "musl ");
	expect_refusal(EPROTO, "musl");
	make_bus();
	overwrite(FEATURES_OFFSET, "\x40");
	expect_refusal(EPROTO, "needs features 0x40");
}

TEST(file, an_empty_foreign_or_truncated_one_is_refused_and_left_alone)
{
	must(g_file_set_contents_full(bus_file(), "", -1, 0, 0600, NULL));
	expect_refusal(EPROTO, "it is empty");
	must(g_file_set_contents_full(bus_file(), "a shopping list", -1, 0, 0600, NULL));
	expect_refusal(EPROTO, "not a bus");
	for (off_t size = 20; size < 90000; size *= 8) {
		make_bus();
		must_succeed(truncate(bus_file(), size));
		expect_refusal(EUCLEAN, "truncated");
	}
}

TEST(file, destroy_spares_a_file_that_is_no_bus)
{
	must(g_file_set_contents("notes", "a shopping list", -1, NULL));
	must_fail(shmbus_destroy("./notes"), EPROTO, "left alone");
	cr_assert_str_eq(contents("notes"), "a shopping list");
}

TEST(file, a_symlink_a_fifo_or_an_open_file_at_the_default_path_is_refused)
{
	struct shmbus *bus;

	make_bus();
	must_succeed(chmod(bus_file(), 0666));
	must_fail(shmbus_open(NULL, NULL, &bus), EACCES, "open to other users");
	must_succeed(chmod(bus_file(), 0600));
	must_succeed(rename(bus_file(), "elsewhere"));
	must_succeed(symlink("elsewhere", bus_file()));
	must_fail(shmbus_open(NULL, NULL, &bus), EACCES, "symlink");
	must_succeed(unlink(bus_file()));
	must_succeed(mkfifo(bus_file(), 0600));
	must_fail(shmbus_open(NULL, NULL, &bus), EPROTO, "no regular file");
	must_succeed(unlink(bus_file()));
}

TEST(file, another_users_at_the_default_path_is_refused)
{
	make_bus();
	if (chown(bus_file(), STRANGER, STRANGER) < 0)
		cr_skip_test("it needs the privilege to give a file away");
	expect_refusal(EACCES, "belongs to user 61002");
}

static void open_as(void *user)
{
	uid_t id = *(uid_t *)user;
	struct shmbus *bus;
	int rc;

	must_succeed(setgroups(id == MEMBER, &(gid_t){ TEAM }));
	must(setgid(id) == 0 && setuid(id) == 0);
	rc = shmbus_open("./team", NULL, &bus);
	if (rc == 0)
		post_text(open_channel(bus, "news", SHMBUS_POST_ONLY), "from a member");
	say(rc);
}

TEST(file, a_group_can_share_one_whatever_the_umask)
{
	struct shmbus_channel *listener;
	struct shmbus *bus;

	if (geteuid() != 0)
		cr_skip_test("it needs the privilege to change user");
	must_succeed(chmod(".", 01777));
	umask(077);
	setenv("SHMBUS", "./team", true);
	must_succeed(open_bus_with((struct shmbus_options){ .mode = 0660, .group = TEAM }, &bus));
	listener = open_channel(bus, "news", 0);
	cr_assert_eq(hear(spawn(open_as, &(uid_t){ STRANGER })), -EACCES);
	cr_assert_eq(hear(spawn(open_as, &(uid_t){ MEMBER })), 0);
	expect_text(listener, "from a member");
}

TEST(file, removing_it_under_a_holder_founds_no_second_bus)
{
	struct child *holder = spawn_locker("one", SHMBUS_EXCLUSIVE);
	uint64_t token = hear_grant(holder).token;
	struct shmbus *bus;

	must_succeed(unlink(bus_file()));
	must_fail(shmbus_open(NULL, NULL, &bus), ESTALE, "removed or replaced while in use");
	kill_child(holder);
	cr_assert_gt(acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE).token, token);
}

TEST(file, removing_its_folder_while_in_use_founds_no_second_bus)
{
	struct shmbus *bus, *neighbour;

	expect_output("mkdir run other && ln -s run link", "");
	must_succeed(shmbus_open("run/bus", NULL, &bus));
	must_succeed(shmbus_open("other/bus", NULL, &neighbour));
	shmbus_close(neighbour);
	expect_output("rm -r run && mkdir run", "");
	must_fail(shmbus_open("run/bus", NULL, &neighbour), ESTALE, "removed or replaced");
	must_fail(shmbus_open("link/bus", NULL, &neighbour), ESTALE, "removed or replaced");
	shmbus_close(bus);
	must_succeed(shmbus_open("run/bus", NULL, &bus));
	shmbus_close(bus);
}

static void lead_for_ever(void *)
{
	struct shmbus_election *election = open_election(open_bus(), "service");

	must_succeed(shmbus_campaign(election, 0, NULL));
	must_succeed(shmbus_announce(election, "first", 5));
	say(0);
	stay();
}

TEST(file, removing_it_under_a_leader_lets_no_newcomer_lead)
{
	hear(spawn(lead_for_ever, NULL));
	must_succeed(unlink(bus_file()));
	expect_run("busctl elect service -- echo leading", 69, "",
		   "removed or replaced while in use");
	cr_assert_neq(access(bus_file(), F_OK), 0);
}

/* As fs.protected_regular does for another user's file in /dev/shm. */
static void open_where_o_creat_is_refused(void *)
{
	forbid_open_flags(O_CREAT, SECCOMP_RET_ERRNO | EACCES);
	must(open(bus_file(), O_RDWR | O_CREAT, 0600) < 0);
	say(acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE).previous);
}

TEST(file, an_existing_one_is_opened_without_o_creat)
{
	make_bus();
	cr_assert_eq(hear(spawn(open_where_o_creat_is_refused, NULL)), SHMBUS_PREVIOUS_RELEASED);
}

TEST(file, a_copy_taken_while_locks_were_held_has_them_free)
{
	struct child *holder = spawn_locker("one", SHMBUS_EXCLUSIVE);
	struct shmbus_grant grant;
	uint64_t token;

	hear_grant(holder);
	spawn_idle_listener("news", 0);
	expect_output("cp shmbus.*.default copy", "");
	kill_child(holder);
	token = acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE).token;
	close_all();
	setenv("SHMBUS", "./copy", true);
	cr_assert_str_eq(lock_picture(inspect_bus(), "one"), "");
	must_succeed(
		shmbus_lock_acquire(open_lock(open_bus(), "one"), SHMBUS_EXCLUSIVE, 0, &grant));
	cr_assert_gt(grant.token, token);
	cr_assert_eq(grant.previous, SHMBUS_PREVIOUS_DIED);
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	for (int i = 0; i < 2 * RING_POSTS; i++)
		must_succeed(shmbus_post(sender, "x", 1, 0));
}
