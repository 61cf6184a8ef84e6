/* A process that uses every feature at random. It exits 1 at any result that cannot be right. */
#ifndef CHAOS_WORKER_H
#define CHAOS_WORKER_H

#include "history.h"

#include <glib.h>
#include <shmbus.h>
#include <shmbus/sqlite.h>

#define MILLISECOND INT64_C(1000000)

struct worker {
	unsigned number;
	GRand *random;
	struct shmbus *bus;
	struct worker_channel {
		struct shmbus_channel *handle;
		bool listens;
		bool watched;
	} channels[CHANNELS];
	uint64_t serial;
	/* The clients that it has heard of. Some have ended. */
	uint64_t peers[16];
	struct worker_lock {
		/* One of the two. */
		struct shmbus_lock *handle;
		struct shmbus_election *election;
		enum { IDLE, REQUESTED, HOLDING } state;
		uint64_t token;
	} locks[LOCKS];
	/* The watcher, the cache and the server are NULL in some workers. */
	struct shmbus_store *store, *watcher;
	/* The numbers that the watcher has seen. */
	uint64_t mirror[VALUES / 2];
	struct shmbus_cache *cache;
	struct shmbus_caller *caller;
	struct shmbus_server *server;
	uint64_t calls;
	/* NULL in most workers. */
	struct shmbus_db *db;
	struct shmbus_cache *db_cache;
	uint64_t db_writes;
	/* Its latest write may or may not have happened. */
	bool db_write_is_open;
};

extern const char *const channel_names[CHANNELS];

/* Until *ending is set, or it chooses to leave. If it `takes_turns`, it yields after each step. */
void worker_run(unsigned number, guint32 seed, bool takes_turns, const volatile int *ending);

void worker_require(bool condition, const char *what, int line);
#define REQUIRE(condition) worker_require(condition, #condition, __LINE__)

static inline unsigned roll(struct worker *worker, unsigned sides)
{
	return (unsigned)g_rand_int_range(worker->random, 0, (gint32)sides);
}

/* Mostly none, and never long. */
static inline int64_t roll_timeout(struct worker *worker)
{
	return roll(worker, 2) ? 0 : roll(worker, 2 * MILLISECOND);
}

void messages_reopen(struct worker *worker);
void messages_post(struct worker *worker);
void messages_send(struct worker *worker);
void messages_receive(struct worker *worker);
void messages_note(struct worker *worker, uint64_t object, const struct shmbus_message *message);
void messages_close(struct worker *worker);

void locks_open(struct worker *worker);
void locks_step(struct worker *worker);
void locks_note(struct worker *worker, const struct shmbus_event *event);
void locks_note_leader(const struct shmbus_leader *leader);
void locks_close(struct worker *worker);

/* Before any fork. */
void values_make_sources(void);
void values_open(struct worker *worker);
void values_step(struct worker *worker);
void values_note(struct worker *worker, const struct shmbus_change *change);
void values_close(struct worker *worker);

void calls_open(struct worker *worker);
void calls_step(struct worker *worker);
void calls_note(const struct shmbus_event *event);
void calls_serve(struct worker *worker, const struct shmbus_event *event);
void calls_close(struct worker *worker);

void database_open(struct worker *worker);
void database_step(struct worker *worker);
void database_close(struct worker *worker);

#endif
