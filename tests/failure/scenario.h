/* One use of the library, in which each allocation and each system call is made to fail in turn. */
#ifndef FAILURE_SCENARIO_H
#define FAILURE_SCENARIO_H

#include "test.h"

/* What a scenario has open. Whatever is not NULL at its end is closed. */
struct fixture {
	/* The client under test, and one that it deals with. */
	struct shmbus *bus, *peer;
	struct shmbus_channel *channel, *peers_channel;
	struct shmbus_lock *lock, *peers_lock;
	struct shmbus_election *election, *peers_election;
	struct shmbus_server *server;
	struct shmbus_caller *caller;
	struct shmbus_store *store, *peers_store;
	struct shmbus_cache *cache;
	struct shmbus_load *load;
	struct shmbus_buffer value;
	uint64_t intention;
	struct shmbus_message message;
	struct shmbus_event event;
	struct shmbus_grant grant;
	struct shmbus_leader leader;
	void *room;
	/* For visitors and callbacks. */
	int count;
};

#define STEPS_MAX 4

typedef int step_fn(struct fixture *f);

/* Each trial has a new process and no bus. The steps must not allocate memory that they keep. */
struct scenario {
	const char *name;
	/* In order, before the operation. Each must succeed. */
	step_fn *prepare[STEPS_MAX];
	/* One call. If it fails, it is made again and must succeed. */
	step_fn *operation;
	/* 0 if the operation has had its effect, once. */
	step_fn *verify;
	/* In the test's own process, before each trial: for other processes. May be NULL. */
	void (*set_up)(void);
};

/* A step fails with -errno, or with 1 if it is made of several. */
#define STEP(name, result)                                                                         \
	static int name(struct fixture *f)                                                         \
	{                                                                                          \
		(void)f;                                                                           \
		return (result);                                                                   \
	}

#define SCENARIO(name, operation, verify, ...) { name, { __VA_ARGS__ }, operation, verify, NULL }

/* For a call that is meant to fail with `code`. */
static inline int gives(int rc, int code)
{
	must(rc != 0);
	return rc == -code ? 0 : rc;
}

/* Each ends with one that has no name. */
extern const struct scenario core_scenarios[], upper_scenarios[];

#endif
