#include "segment/segment.h"

#include "os/clock.h"
#include "os/error.h"
#include "segment/arena.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__x86_64__)
#define PLATFORM "glibc x86-64"
#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define PLATFORM "glibc arm64"
#else
#error "shmbus runs on x86-64 and arm64"
#endif

static const struct segment_identity this_build = {
	.magic = SEGMENT_MAGIC,
	.layout = SEGMENT_LAYOUT,
	.word_bits = sizeof(void *) * CHAR_BIT,
	.platform = PLATFORM,
};

static int allocate(int fd, uint64_t offset, uint64_t size)
{
	struct rlimit limit;

	/* Past this limit the kernel would send SIGXFSZ. */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur)
		return fail(-ENOSPC,
			    "the bus needs %" PRIu64 " bytes, more than RLIMIT_FSIZE allows",
			    offset + size);
	/*
	 * In one call, which keeps nothing if it fails. Older kernels also undo it when a signal
	 * arrives, so after one it goes in small steps.
	 */
	for (uint64_t done = 0, step = size; done < size;) {
		if (fallocate(fd, 0, (off_t)(offset + done), (off_t)MIN(size - done, step)) == 0)
			done += step;
		else if (errno == EINTR)
			step = 256 * KIB;
		else
			return fail_errno("the bus needs %" PRIu64 " KiB more of its file system",
					  howmany(size, KIB));
	}
	return 0;
}

int segment_back(struct segment *segment, uint64_t offset, uint64_t size)
{
	return allocate(segment->file.fd, offset, size);
}

void segment_unback(struct segment *segment, uint64_t offset, uint64_t size)
{
	fallocate(segment->file.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
		  (off_t)size);
}

int segment_format(int fd, uint64_t max_size)
{
	struct segment_identity identity = this_build;
	int rc = allocate(fd, 0, sizeof(struct segment_header));

	if (rc < 0)
		return rc;
	identity.max_size = max_size;
	if (getrandom(&identity.hash_seed, sizeof(identity.hash_seed), 0) < 0)
		return fail_errno("cannot draw the new bus's id");
	if (pwrite(fd, &identity, sizeof(identity), 0) != sizeof(identity))
		return fail_errno("cannot write the new bus's header");
	return 0;
}

static int read_identity(int fd, const char *path, struct segment_identity *identity)
{
	ssize_t length;

	*identity = (struct segment_identity){};
	length = pread(fd, identity, sizeof(*identity), 0);
	if (length < 0)
		return fail_errno("cannot read %s", path);
	if (memcmp(identity->magic, this_build.magic, sizeof(identity->magic)) != 0)
		return fail(-EPROTO, "%s is not a bus: %s", path,
			    length ? "it does not start with the shmbus magic" : "it is empty");
	return 0;
}

int segment_check_magic(int fd, const char *path)
{
	struct segment_identity identity;

	return read_identity(fd, path, &identity);
}

static int check_identity(int fd, const char *path, struct segment_identity *found,
			  uint64_t *length)
{
	struct stat file;
	int rc = read_identity(fd, path, found);

	if (rc < 0)
		return rc;
	if (fstat(fd, &file) < 0)
		return fail_errno("cannot examine %s", path);
	if (file.st_size >= (off_t)sizeof(*found) &&
	    (found->layout != this_build.layout || found->word_bits != this_build.word_bits ||
	     memcmp(found->platform, this_build.platform, sizeof(found->platform)) != 0))
		return fail(-EPROTO,
			    "%s has layout %u for %u-bit %.24s, but this build has layout %u for "
			    "%u-bit %s",
			    path, found->layout, found->word_bits, found->platform,
			    this_build.layout, this_build.word_bits, this_build.platform);
	if (found->required_features & ~SEGMENT_KNOWN_FEATURES)
		return fail(-EPROTO, "%s needs features %#" PRIx64 ", but this build has %#" PRIx64,
			    path, found->required_features, SEGMENT_KNOWN_FEATURES);
	if (file.st_size < (off_t)sizeof(struct segment_header))
		return fail_damaged("%s is truncated to %jd bytes", path, (intmax_t)file.st_size);
	if (found->max_size < SEGMENT_SIZE_MIN || found->max_size > SEGMENT_SIZE_MAX)
		return fail_damaged("%s gives its size limit as %" PRIu64, path, found->max_size);
	*length = (uint64_t)file.st_size;
	return 0;
}

int segment_map(struct segment *segment, const char *path, bool writable)
{
	struct segment_identity identity = {};
	uint64_t length = 0;
	int rc = check_identity(segment->file.fd, path, &identity, &length);
	void *base;

	if (rc < 0)
		return rc;
	base = mmap(NULL, identity.max_size, writable ? PROT_READ | PROT_WRITE : PROT_READ,
		    MAP_SHARED | MAP_NORESERVE, segment->file.fd, 0);
	if (base == MAP_FAILED)
		return fail_errno("cannot map %" PRIu64 " MiB of address space for %s",
				  identity.max_size / MIB, path);
	/* A core dump would otherwise fault in every hole. */
	madvise(base, identity.max_size, MADV_DONTDUMP);
	segment->base = base;
	segment->max_size = identity.max_size;
	segment->hash_seed = identity.hash_seed;
	store(&segment->covered, MIN(length, identity.max_size));
	if (arena_top(segment) > load(&segment->covered) &&
	    !segment_covers(segment, arena_top(segment)))
		return fail_damaged("%s is truncated to %" PRIu64 " of its %" PRIu64 " bytes", path,
				    load(&segment->covered), arena_top(segment));
	return 0;
}

void segment_unmap(struct segment *segment)
{
	if (segment->base)
		munmap(segment->base, segment->max_size);
	segment->base = NULL;
	descriptor_close(&segment->file);
}

void segment_report_stray(uint64_t offset)
{
	(void)fail_damaged("it refers to offset %" PRIu64 ", where nothing can be", offset);
}

/* Asked in two ways, since to callers a file that seems short is damaged, and its clients gone. */
static off_t length_of(int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 ? file.st_size : lseek(fd, 0, SEEK_END);
}

bool segment_covers(struct segment *segment, uint64_t end)
{
	off_t length = length_of(segment->file.fd);

	if (length > 0)
		raise_to(&segment->covered, MIN((uint64_t)length, segment->max_size));
	if (end <= load(&segment->covered))
		return true;
	segment_report_stray(end);
	return false;
}
