#include "seed.h"

#include "damage.h"
#include "feature.h"
#include "segment/header.h"
#include "segment/path.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* It bounds the memory that a damaged count can ask for. */
#define MAX_SIZE (64 * MIB)

struct extent {
	uint64_t offset;
	GBytes *bytes;
};

static struct bus_path path;
static uint64_t clients[ROLES];
static GArray *extents;
static off_t length;

uint64_t seed_client(enum role role)
{
	return clients[role];
}

[[noreturn]] static void play(enum role role, int to_parent)
{
	static const struct feature *const features[] = { FEATURES };
	struct shmbus *bus;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	require(shmbus_open(NULL, NULL, &bus) == 0);
	clients[role] = shmbus_client_id(bus);
	for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
		if (features[i]->populate)
			features[i]->populate(bus, role);
	require(write(to_parent, &clients[role], sizeof(*clients)) == sizeof(*clients));
	for (;;)
		pause();
}

/* It is left stopped, so that it does not tidy up after the one that dies. */
static pid_t cast(enum role role)
{
	int ends[2];
	pid_t pid;

	require(pipe(ends) == 0);
	pid = fork();
	if (pid == 0)
		play(role, ends[1]);
	close(ends[1]);
	require(pid > 0 && read(ends[0], &clients[role], sizeof(*clients)) == sizeof(*clients));
	close(ends[0]);
	require(kill(pid, SIGSTOP) == 0 && waitpid(pid, NULL, WUNTRACED) == pid);
	return pid;
}

static void dismiss(pid_t pid)
{
	require(kill(pid, SIGKILL) == 0 && waitpid(pid, NULL, 0) == pid);
}

static void keep_extent(void *, uint64_t offset, GBytes *bytes)
{
	struct extent extent = { offset, g_bytes_ref(bytes) };

	g_array_append_val(extents, extent);
}

/* With a fixed hash, names land in the same places each time, and so does an input's damage. */
static int create(void)
{
	struct shmbus_options options = { .size = sizeof(options), .max_size = MAX_SIZE };
	const uint64_t hash_seed = 1;
	struct shmbus *bus;
	int fd;

	require(shmbus_open(NULL, &options, &bus) == 0);
	shmbus_close(bus);
	fd = open(path.full, O_RDWR);
	require(pwrite(fd, &hash_seed, sizeof(hash_seed),
		       offsetof(struct segment_identity, hash_seed)) > 0);
	return fd;
}

void seed_make(void)
{
	pid_t pids[ROLES];
	int fd;

	/* Never a bus of the user's. */
	require(getenv("SHMBUS_DIR") && unsetenv("SHMBUS") == 0 && path_resolve(NULL, &path) == 0);
	fd = create();
	for (enum role role = 0; role < ROLES; role++)
		pids[role] = cast(role);
	dismiss(pids[ROLE_DEAD]);
	length = lseek(fd, 0, SEEK_END);
	extents = g_array_new(false, false, sizeof(struct extent));
	for_each_extent(fd, keep_extent, NULL);
	for (enum role role = ROLE_FIRST_LIVING; role < ROLES; role++)
		dismiss(pids[role]);
	seed_uproot(fd);
}

int seed_plant(bool cold)
{
	int fd = open(path.full, O_RDWR | O_CREAT | O_EXCL, 0600);

	require(fd >= 0 && ftruncate(fd, length) == 0);
	for (guint i = 0; i < extents->len; i++) {
		struct extent *extent = &g_array_index(extents, struct extent, i);
		gsize size;
		const void *data = g_bytes_get_data(extent->bytes, &size);

		require(pwrite(fd, data, size, (off_t)extent->offset) == (ssize_t)size);
	}
	/* Their mutexes were copied while held, so their fences are all that they lack. */
	for (enum role role = ROLE_FIRST_LIVING; role < ROLES && !cold; role++) {
		struct flock fence = { .l_type = F_RDLCK,
				       .l_start = (off_t)clients[role],
				       .l_len = 1 };

		require(fcntl(fd, F_OFD_SETLK, &fence) == 0);
	}
	return fd;
}

void seed_uproot(int fd)
{
	require(close(fd) == 0 && (unlink(path.full) == 0 || errno == ENOENT));
}
