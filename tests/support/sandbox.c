#include "sandbox.h"

#include "child.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <glib.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];

void sandbox_enter(void)
{
	/* tests/run removes this one, which covers a test that crashes. */
	const char *parent = getenv("SHMBUS_TEST_DIR");
	g_autofree char *search_path = g_strconcat(BUILD_DIR ":", getenv("PATH"), NULL);

	snprintf(folder, sizeof(folder), "%s/shmbus-test.XXXXXX", parent ? parent : "/dev/shm");
	cr_assert_not_null(mkdtemp(folder));
	cr_assert_eq(chdir(folder), 0);
	setenv("SHMBUS_DIR", folder, true);
	setenv("PATH", search_path, true);
	unsetenv("SHMBUS");
	signal(SIGPIPE, SIG_IGN);
}

static int remove_one(const char *path, const struct stat *, int, struct FTW *)
{
	return remove(path);
}

void sandbox_leave(void)
{
	kill_all_children();
	nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

const char *bus_file(void)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/shmbus.%u.default", getenv("SHMBUS_DIR"), geteuid());
	return path;
}

long long bus_bytes(void)
{
	struct stat file;

	must(stat(bus_file(), &file) == 0);
	return (long long)file.st_blocks * S_BLKSIZE;
}

static void keep_tmpfs_mounted(void *options)
{
	say(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
	    mount("tmpfs", folder, "tmpfs", 0, options) == 0);
	stay();
}

void sandbox_use_tmpfs(const char *size)
{
	char options[32], inside[PATH_MAX + 32];
	struct child *keeper;

	/* The mount is private to a child, so it goes when the test does. */
	snprintf(options, sizeof(options), "size=%s", size);
	keeper = spawn(keep_tmpfs_mounted, options);
	if (!hear(keeper))
		cr_skip_test("it needs the privilege to mount a tmpfs");
	snprintf(inside, sizeof(inside), "/proc/%d/root%s", keeper->pid, folder);
	setenv("SHMBUS_DIR", inside, true);
}
