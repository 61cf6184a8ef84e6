/*
 * Looking at buses. None of these calls changes a bus or waits for a client, and all work under
 * SHMBUS_INSPECT. What a visitor is given is valid during its call only; later releases may add
 * fields at the end. <shmbus.h> has the rules that all calls share.
 */
#ifndef SHMBUS_INSPECT_H
#define SHMBUS_INSPECT_H

#include <shmbus/cache.h>

#ifdef __cplusplus
extern "C" {
#endif

struct shmbus_bus_info {
	const char *name;
	const char *path;
	/* The memory that it occupies. */
	uint64_t bytes;
	uint32_t clients;
	/* Why it cannot be opened, or NULL. */
	const char *problem;
};

/* Visit this user's buses in $SHMBUS_DIR, or else /dev/shm, by name. */
int shmbus_list(void (*visit)(void *context, const struct shmbus_bus_info *bus), void *context);

struct shmbus_listener_info {
	uint64_t client;
	/* The posts that it has yet to read. */
	uint64_t lag;
	/* SHMBUS_LOSSY, or 0. */
	uint32_t flags;
	uint32_t reserved;
};

struct shmbus_channel_info {
	const char *name;
	/* Of its first post, and of its next. The difference is how many it has had. */
	uint64_t first_sequence;
	uint64_t next_sequence;
	/* The lag at which it is full. Large payloads fill it sooner. */
	uint64_t capacity;
	const struct shmbus_listener_info *listeners;
	uint32_t listener_count;
	uint32_t post_only_count;
};

/* Visit each channel. One that nobody has open is there until the bus needs its room. */
int shmbus_channel_query(struct shmbus *bus,
			 void (*visit)(void *context, const struct shmbus_channel_info *channel),
			 void *context);

enum shmbus_request_state {
	SHMBUS_HELD,
	/* Its holder has died, but something of that process can still act. */
	SHMBUS_ORPHANED,
	SHMBUS_PENDING
};

struct shmbus_request_info {
	const char *name;
	enum shmbus_request_state state;
	/* SHMBUS_EXCLUSIVE or SHMBUS_SHARED. */
	unsigned mode;
	uint64_t client;
	/* 0 while pending. */
	uint64_t token;
	/* For display: it is a pid of the client's own PID namespace. */
	int32_t pid;
	/* 1 if the process is known to be stopped by a signal or a debugger. */
	int32_t stopped;
	/* Since when it has held or waited, in nanoseconds since 1970, to a few milliseconds. */
	int64_t since_ns;
};

/*
 * Visit each lock's holders, then its waiters in order. Each name is seen at one instant, and all
 * at the same one unless the table changes during each of several tries.
 *   -EAGAIN  one name changed too fast to be seen
 */
int shmbus_lock_query(struct shmbus *bus,
		      void (*visit)(void *context, const struct shmbus_request_info *request),
		      void *context);

/* The counts run for as long as anybody has the service open, and often longer. */
struct shmbus_service_info {
	const char *name;
	/* Handles. The leader is one of the candidates. */
	uint32_t callers;
	uint32_t candidates;
	/* Runs of a handler. */
	uint64_t calls;
	/* At handovers: calls that were sent again, and ones that failed with -ECONNRESET. */
	uint64_t resends;
	uint64_t unknown_outcomes;
	/* Replies that were discarded because their term was over. */
	uint64_t stale_replies;
};

int shmbus_service_query(struct shmbus *bus,
			 void (*visit)(void *context, const struct shmbus_service_info *service),
			 void *context);

struct shmbus_store_info {
	uint64_t keys;
	/* Towards SHMBUS_STORE_QUOTA. */
	uint64_t bytes;
	/* Of the last write, which is how many there have been. */
	uint64_t version;
	/* Writes and functions that an epoch has refused as outdated. */
	uint64_t discards;
};

int shmbus_store_query(struct shmbus *bus,
		       void (*visit)(void *context, const struct shmbus_store_info *store),
		       void *context);

struct shmbus_cache_info {
	const char *name;
	uint64_t handles;
	/* Of all handles, past ones too, for as long as any has it open. Up to a second behind. */
	struct shmbus_cache_counters counters;
};

int shmbus_cache_query(struct shmbus *bus,
		       void (*visit)(void *context, const struct shmbus_cache_info *cache),
		       void *context);

/*
 * Verify the bus's invariants, also while it is in use. `report`, if not NULL, gets a sentence for
 * each one that is broken. -EUCLEAN if any is.
 */
int shmbus_check(struct shmbus *bus, void (*report)(void *context, const char *problem),
		 void *context);

#ifdef __cplusplus
}
#endif

#endif
