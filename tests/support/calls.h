/* The library's calls, for where they must succeed. All of these work in a child too. */
#ifndef TESTS_CALLS_H
#define TESTS_CALLS_H

#include "child.h"
#include "pattern.h"

#include <errno.h>
#include <shmbus.h>
#include <string.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
/* The posts that a channel holds. */
#define RING_POSTS 16384

/* The call fails with `code`, and its text has `words`. */
#define must_fail(call, code, words) must((call) == -(code) && strstr(shmbus_last_error(), words))

struct shmbus *open_bus(void);
int open_bus_with(struct shmbus_options options, struct shmbus **bus);
struct shmbus *inspect_bus(void);
struct shmbus_channel *open_channel(struct shmbus *bus, const char *name, uint32_t flags);
struct shmbus_lock *open_lock(struct shmbus *bus, const char *name);
struct shmbus_election *open_election(struct shmbus *bus, const char *name);

/* If there is one. */
void require_sound_bus(void);

/* Close whichever of those the test has opened, and require the bus to be sound. */
void close_all(void);

/* Have close_all() close another kind of handle too. Returns the handle. */
void *close_later(void (*close_handle)(void *handle), void *handle);
#define CLOSE_LATER(function, handle) close_later((void (*)(void *))(function), handle)

/* For a test that closes it itself. Returns its argument. */
void *disown(void *handle);

void post_text(struct shmbus_channel *channel, const char *text);
struct shmbus_message receive(struct shmbus_channel *channel);
void expect_text(struct shmbus_channel *channel, const char *text);
void expect_silence(struct shmbus_channel *channel);

int post_pattern(struct shmbus_channel *channel, size_t size, uint64_t number, int64_t timeout);
struct shmbus_message expect_pattern(struct shmbus_channel *channel, size_t size, uint64_t number);

/* Post patterns 0, 1, ... until the channel is full, and say how many. */
uint64_t fill_channel(struct shmbus_channel *channel, size_t size);

struct shmbus_grant acquire(struct shmbus_lock *lock, unsigned flags);
int try_acquire(struct shmbus_lock *lock, unsigned flags);

/* A letter for each request, in order: X or S held, x or s pending, O orphaned. */
const char *lock_picture(struct shmbus *bus, const char *name);
void await_picture(struct shmbus *bus, const char *name, const char *picture);

/* A child that asks for a lock, says its token and `previous`, and on cue says how release went. */
struct child *spawn_locker(const char *name, unsigned flags);
struct shmbus_grant hear_grant(struct child *locker);

/* The next event, which must be of this type. */
struct shmbus_event expect_event(struct shmbus *bus, enum shmbus_event_type type);
void expect_no_event(struct shmbus *bus);

/* The same as an event loop gets it: asking only after the descriptor has become readable. */
struct shmbus_event poll_event(struct shmbus *bus, enum shmbus_event_type type);
bool is_readable(int fd, int64_t timeout);

/* A child that has opened a channel and reads nothing. */
struct child *spawn_idle_listener(const char *name, uint32_t flags);

#endif
