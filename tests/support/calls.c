#include "calls.h"

#include "sandbox.h"

#include <glib.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

struct opened {
	void (*close)(void *handle);
	void *handle;
};

static GArray *opened;
G_LOCK_DEFINE_STATIC(opened);

void *close_later(void (*close_handle)(void *handle), void *handle)
{
	struct opened item = { close_handle, handle };

	G_LOCK(opened);
	if (!opened)
		opened = g_array_new(false, false, sizeof(item));
	g_array_append_val(opened, item);
	G_UNLOCK(opened);
	return handle;
}

void *disown(void *handle)
{
	G_LOCK(opened);
	for (guint i = opened->len; i-- > 0;)
		if (g_array_index(opened, struct opened, i).handle == handle)
			g_array_remove_index(opened, i);
	G_UNLOCK(opened);
	return handle;
}

static void print_problem(void *, const char *problem)
{
	fprintf(stderr, "%s\n", problem);
}

void require_sound_bus(void)
{
	struct shmbus *bus;

	if (access(bus_file(), F_OK) != 0)
		return;
	bus = disown(inspect_bus());
	must_succeed(shmbus_check(bus, print_problem, NULL));
	shmbus_close(bus);
}

void close_all(void)
{
	for (guint i = opened ? opened->len : 0; i-- > 0; g_array_set_size(opened, i)) {
		struct opened item = g_array_index(opened, struct opened, i);

		item.close(item.handle);
	}
	require_sound_bus();
}

int open_bus_with(struct shmbus_options options, struct shmbus **bus)
{
	int rc;

	options.size = sizeof(options);
	rc = shmbus_open(NULL, &options, bus);
	if (rc == 0)
		CLOSE_LATER(shmbus_close, *bus);
	return rc;
}

struct shmbus *open_bus(void)
{
	struct shmbus *bus;

	must_succeed(shmbus_open(NULL, NULL, &bus));
	return CLOSE_LATER(shmbus_close, bus);
}

struct shmbus *inspect_bus(void)
{
	struct shmbus *bus;

	must_succeed(open_bus_with((struct shmbus_options){ .flags = SHMBUS_INSPECT }, &bus));
	return bus;
}

struct shmbus_channel *open_channel(struct shmbus *bus, const char *name, uint32_t flags)
{
	struct shmbus_channel_options options = { .size = sizeof(options), .flags = flags };
	struct shmbus_channel *channel;

	must_succeed(shmbus_channel_open(bus, name, flags ? &options : NULL, &channel));
	return CLOSE_LATER(shmbus_channel_close, channel);
}

struct shmbus_lock *open_lock(struct shmbus *bus, const char *name)
{
	struct shmbus_lock *lock;

	must_succeed(shmbus_lock_open(bus, name, &lock));
	return CLOSE_LATER(shmbus_lock_close, lock);
}

struct shmbus_election *open_election(struct shmbus *bus, const char *name)
{
	struct shmbus_election *election;

	must_succeed(shmbus_election_open(bus, name, &election));
	return CLOSE_LATER(shmbus_election_close, election);
}

void post_text(struct shmbus_channel *channel, const char *text)
{
	must_succeed(shmbus_post(channel, text, strlen(text), PATIENCE));
}

struct shmbus_message receive(struct shmbus_channel *channel)
{
	struct shmbus_message message;

	must_succeed(shmbus_receive(channel, &message, PATIENCE));
	return message;
}

void expect_text(struct shmbus_channel *channel, const char *text)
{
	struct shmbus_message message = receive(channel);

	must(message.size == strlen(text) && memcmp(message.data, text, message.size) == 0);
}

void expect_silence(struct shmbus_channel *channel)
{
	struct shmbus_message message;

	must(shmbus_receive(channel, &message, 0) == -EAGAIN);
}

int post_pattern(struct shmbus_channel *channel, size_t size, uint64_t number, int64_t timeout)
{
	char small[256];
	g_autofree char *large = size > sizeof(small) ? g_malloc(size) : NULL;

	fill_pattern(large ? large : small, size, number);
	return shmbus_post(channel, large ? large : small, size, timeout);
}

struct shmbus_message expect_pattern(struct shmbus_channel *channel, size_t size, uint64_t number)
{
	struct shmbus_message message = receive(channel);

	must(message.size == size && has_pattern(message.data, size, number));
	return message;
}

uint64_t fill_channel(struct shmbus_channel *channel, size_t size)
{
	uint64_t count = 0;
	int rc;

	while ((rc = post_pattern(channel, size, count, 0)) == 0)
		must(++count <= RING_POSTS);
	must_fail(rc, EAGAIN, "is full");
	return count;
}

struct shmbus_grant acquire(struct shmbus_lock *lock, unsigned flags)
{
	struct shmbus_grant grant;

	must_succeed(shmbus_lock_acquire(lock, flags, PATIENCE, &grant));
	return grant;
}

int try_acquire(struct shmbus_lock *lock, unsigned flags)
{
	return shmbus_lock_acquire(lock, flags, 0, NULL);
}

struct picture {
	const char *name;
	char letters[256];
	size_t length;
};

static void draw_request(void *context, const struct shmbus_request_info *request)
{
	static const char *const letters[] = { [SHMBUS_HELD] = "XS",
					       [SHMBUS_ORPHANED] = "OO",
					       [SHMBUS_PENDING] = "xs" };
	struct picture *picture = context;

	if (strcmp(request->name, picture->name) == 0 &&
	    picture->length + 1 < sizeof(picture->letters))
		picture->letters[picture->length++] =
			letters[request->state][request->mode == SHMBUS_SHARED];
}

const char *lock_picture(struct shmbus *bus, const char *name)
{
	static thread_local struct picture picture;

	picture = (struct picture){ .name = name };
	must_succeed(shmbus_lock_query(bus, draw_request, &picture));
	return picture.letters;
}

void await_picture(struct shmbus *bus, const char *name, const char *picture)
{
	EVENTUALLY(strcmp(lock_picture(bus, name), picture) == 0);
}

struct wish {
	const char *name;
	unsigned flags;
};

static void lock_until_cue(void *argument)
{
	const struct wish *wish = argument;
	struct shmbus_lock *lock = open_lock(open_bus(), wish->name);
	struct shmbus_grant grant = acquire(lock, wish->flags);

	say((int64_t)grant.token);
	say(grant.previous);
	await_cue();
	say(shmbus_lock_release(lock));
	stay();
}

struct child *spawn_locker(const char *name, unsigned flags)
{
	return spawn(lock_until_cue, &(struct wish){ name, flags });
}

struct shmbus_grant hear_grant(struct child *locker)
{
	struct shmbus_grant grant = { .token = (uint64_t)hear(locker) };

	grant.previous = (enum shmbus_previous)hear(locker);
	return grant;
}

struct shmbus_event expect_event(struct shmbus *bus, enum shmbus_event_type type)
{
	struct shmbus_event event;

	must_succeed(shmbus_next_event(bus, &event, PATIENCE));
	must(event.type == type);
	return event;
}

void expect_no_event(struct shmbus *bus)
{
	struct shmbus_event event;

	must(shmbus_next_event(bus, &event, 0) == -EAGAIN);
}

bool is_readable(int fd, int64_t timeout)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1,
		    (int)(timeout / MILLISECOND)) > 0;
}

struct shmbus_event poll_event(struct shmbus *bus, enum shmbus_event_type type)
{
	struct shmbus_event event;
	int rc;

	do {
		must(is_readable(shmbus_event_fd(bus), PATIENCE));
		rc = shmbus_next_event(bus, &event, 0);
	} while (rc == -EAGAIN);
	must(rc == 0 && event.type == type);
	return event;
}

static void listen_idly(void *argument)
{
	const struct wish *wish = argument;

	open_channel(open_bus(), wish->name, wish->flags);
	say(0);
	stay();
}

struct child *spawn_idle_listener(const char *name, uint32_t flags)
{
	struct child *child = spawn(listen_idly, &(struct wish){ name, flags });

	hear(child);
	return child;
}
