#include "client/bus.h"

#include "client/doorbell.h"
#include "os/arguments.h"
#include "os/clock.h"
#include "segment/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long an open outwaits a destroy in progress, or the exit of the last client before one. */
#define SETTLING_TIME (200 * MILLISECOND)
/* The file came or went during the attempt. No caller sees this. */
#define TRY_AGAIN (-ERESTART)

static pthread_mutex_t buses_mutex = PTHREAD_MUTEX_INITIALIZER;
static CDS_LIST_HEAD(buses);

static void lock_buses(void)
{
	pthread_mutex_lock(&buses_mutex);
}

static void unlock_buses(void)
{
	pthread_mutex_unlock(&buses_mutex);
}

static void disown_buses_in_child(void)
{
	struct shmbus *bus;

	cds_list_for_each_entry(bus, &buses, link)
		store32(&bus->status, BUS_FORKED);
	unlock_buses();
}

[[gnu::constructor]] static void watch_forks(void)
{
	pthread_atfork(lock_buses, unlock_buses, disown_buses_in_child);
}

static int read_options(const struct shmbus_options *given, struct shmbus_options *options)
{
	int rc = options_copy(options, sizeof(*options), given);

	if (rc < 0)
		return rc;
	if (!options->mode)
		options->mode = S_IRUSR | S_IWUSR;
	if (!options->max_size)
		options->max_size = SEGMENT_SIZE_DEFAULT;
	if (options->flags & ~(SHMBUS_EXISTING | SHMBUS_INSPECT) || options->reserved)
		return fail(-EINVAL, "unknown bus flags in %#x",
			    options->flags | options->reserved);
	if (options->mode & ~ACCESSPERMS || ~options->mode & (S_IRUSR | S_IWUSR))
		return fail(-EINVAL, "the mode must be octal, from 0600 to 0777, not %04o",
			    options->mode);
	if (options->max_size < SEGMENT_SIZE_MIN || options->max_size > SEGMENT_SIZE_MAX)
		return fail(-EINVAL, "max_size must be from 1 MiB to 64 GiB, not %" PRIu64 " bytes",
			    options->max_size);
	if (options->label && strnlen(options->label, SHMBUS_LABEL_MAX + 1) > SHMBUS_LABEL_MAX)
		return fail(-ENAMETOOLONG, "the label is longer than the limit of %d bytes",
			    SHMBUS_LABEL_MAX);
	if (!options->label)
		options->label = program_invocation_short_name;
	return 0;
}

static int file_has_moved(const struct bus_path *path)
{
	return fail(TRY_AGAIN, "%s keeps being removed", path->full);
}

static int create(struct shmbus *bus, const struct bus_path *path,
		  const struct shmbus_options *options)
{
	int rc = tenancy_check_vacant(&bus->tenancy, path);

	if (rc == 0)
		rc = file_create(path, options);
	if (rc < 0)
		return rc;
	rc = file_open(&bus->client.segment.file, path, O_RDWR, options->mode);
	return rc == -ENOENT ? file_has_moved(path) : rc;
}

static int join(struct shmbus *bus, const struct bus_path *path)
{
	struct descriptor *file = &bus->client.segment.file;
	int rc = client_join(&bus->client);

	if (rc < 0)
		return rc;
	full_fence(); /* summons:B */
	summon_all(&bus->client, &client_root(&bus->client)->polled,
		   &client_root(&bus->client)->watchers);
	/* From here the fence keeps shmbus_destroy() away, but not rm. */
	rc = file_confirm(file, path);
	if (rc == -ENOENT)
		return file_has_moved(path);
	return rc < 0 ? rc : tenancy_take(&bus->tenancy, path, file);
}

static int try_attach(struct shmbus *bus, const struct bus_path *path,
		      const struct shmbus_options *options)
{
	bool inspect = options->flags & SHMBUS_INSPECT;
	struct client *client = &bus->client;
	int rc = inspect ? 0 : tenancy_open(&bus->tenancy, path);

	if (rc < 0)
		return rc;
	rc = file_open(&client->segment.file, path, inspect ? O_RDONLY : O_RDWR, options->mode);
	if (rc == -ENOENT && !(options->flags & (SHMBUS_EXISTING | SHMBUS_INSPECT)))
		rc = create(bus, path, options);
	if (rc == 0)
		rc = segment_map(&client->segment, path->full, !inspect);
	if (rc < 0)
		return rc;
	rc = file_open(&client->fence, path, O_RDONLY, options->mode);
	if (rc == -ENOENT || (rc == 0 && !file_is_same(&client->fence, &client->segment.file)))
		return file_has_moved(path);
	return rc < 0 || inspect ? rc : join(bus, path);
}

static int attach(struct shmbus *bus, const struct bus_path *path,
		  const struct shmbus_options *options)
{
	struct deadline deadline = { .timeout = SETTLING_TIME };

	for (int64_t pause = 50 * MICROSECOND;; pause *= 2) {
		int rc = try_attach(bus, path, options);

		if (rc == 0)
			return 0;
		bus_detach(bus);
		if (rc != TRY_AGAIN && rc != -EBUSY && rc != -ESTALE)
			return rc;
		if (deadline_passed(&deadline))
			return rc == TRY_AGAIN ? -EBUSY : rc;
		nap(MIN(pause, SETTLING_TIME / 4));
	}
}

int shmbus_open(const char *name, const struct shmbus_options *given, struct shmbus **opened)
{
	struct shmbus_options options;
	struct bus_path path;
	struct shmbus *bus;
	int rc;

	if (!opened)
		return fail_null("the place for the bus");
	*opened = NULL;
	rc = read_options(given, &options);
	if (rc == 0)
		rc = path_resolve(name, &path);
	if (rc < 0)
		return rc;
	bus = malloc(sizeof(*bus));
	if (!bus)
		return fail_no_memory();
	*bus = (struct shmbus){ .client.process = process_self(),
				.references = 1,
				.mutex = PTHREAD_MUTEX_INITIALIZER,
				.handles = CDS_LIST_HEAD_INIT(bus->handles) };
	bus->client.profile.since = clock_read(CLOCK_REALTIME);
	memcpy(bus->client.profile.label, options.label, strnlen(options.label, SHMBUS_LABEL_MAX));
	lock_buses();
	cds_list_add(&bus->link, &buses);
	unlock_buses();
	rc = attach(bus, &path, &options);
	if (rc < 0)
		bus_unreference(bus);
	else
		*opened = bus;
	return rc;
}

static void close_inherited(struct shmbus *bus)
{
	for (size_t i = 0; i < CAA_ARRAY_SIZE(bus->inherited); i++) {
		if (bus->inherited[i])
			close(bus->inherited[i]);
		bus->inherited[i] = 0;
	}
}

void bus_detach(struct shmbus *bus)
{
	struct client *client = &bus->client;

	if (client->slot && load32(&bus->status) != BUS_FORKED) {
		/* Before the fence, so that a bus that can be destroyed can also be made anew. */
		tenancy_give_up(&bus->tenancy);
		client_leave(client);
	}
	close_inherited(bus);
	tenancy_close(&bus->tenancy);
	descriptor_close(&client->fence);
	descriptor_close(&client->knocker);
	store32(&client->knocker_state, 0);
	segment_unmap(&client->segment);
}

void bus_unreference(struct shmbus *bus)
{
	if (fetch_add(&bus->references, (uint64_t)-1) != 1)
		return;
	lock_buses();
	cds_list_del(&bus->link);
	unlock_buses();
	for (enum bus_part_name name = 0; name < PART_COUNT; name++)
		free(bus_part(bus, name));
	free(bus);
}

int bus_refusal(struct shmbus *bus)
{
	if (load32(&bus->status) == BUS_FORKED)
		return fail_literal(-ECHILD, "this handle was inherited through fork(); the child "
					     "must open a bus of its own");
	return fail_literal(-ESHUTDOWN, "the bus has been closed");
}

int bus_lock(struct shmbus *bus)
{
	if (!bus)
		return fail_null("the bus");
	/* In a forked child the mutex may be held by a thread that was not copied. */
	if (load32(&bus->status) == BUS_FORKED)
		return bus_refusal(bus);
	pthread_mutex_lock(&bus->mutex);
	if (load32(&bus->status) == BUS_OPEN)
		return 0;
	pthread_mutex_unlock(&bus->mutex);
	return bus_refusal(bus);
}

int bus_lock_as_client(struct shmbus *bus)
{
	if (bus && !bus->client.id)
		return fail_literal(-EROFS, "the bus was opened with SHMBUS_INSPECT, to look only");
	return bus_lock(bus);
}

int bus_make_part(struct shmbus *bus, enum bus_part_name name, bus_make_fn *make,
		  struct bus_part **part)
{
	int rc = bus_lock_as_client(bus);

	if (rc < 0)
		return rc;
	*part = bus_part(bus, name);
	if (!*part) {
		rc = make(bus, part);
		if (rc == 0)
			cas(&bus->parts[name], 0, (uintptr_t)*part); /* part:A */
	}
	pthread_mutex_unlock(&bus->mutex);
	return rc;
}

uint64_t shmbus_client_id(const struct shmbus *bus)
{
	return bus ? bus->client.id : 0;
}

uint64_t shmbus_bus_id(const struct shmbus *bus)
{
	return bus ? bus->client.segment.hash_seed : 0;
}

int shmbus_extend_to_children(struct shmbus *bus)
{
	int rc = bus_lock_as_client(bus);

	if (rc < 0)
		return rc;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(bus->inherited) && rc == 0; i++) {
		/* Above 9, since shell scripts redirect the single digits at will. */
		int copy = bus->inherited[i] ? bus->inherited[i]
					     : fcntl(i ? bus->tenancy.guards[GUARD_FOLDER].folder.fd
						       : bus->client.fence.fd,
						     F_DUPFD, 10);

		if (copy < 0)
			rc = fail_errno("cannot copy a descriptor for children to inherit");
		else
			bus->inherited[i] = copy;
	}
	if (rc == 0)
		store(&bus->client.slot->extended, bus->client.id);
	else
		close_inherited(bus);
	pthread_mutex_unlock(&bus->mutex);
	return rc;
}
