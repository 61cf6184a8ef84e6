/* Servers and callers for tests. All of these work in a child too. */
#ifndef TESTS_SERVICE_H
#define TESTS_SERVICE_H

#include "calls.h"

/* The name is always "s". */
struct shmbus_server *serve(struct shmbus *bus, struct shmbus_service service);
struct shmbus_caller *open_caller(struct shmbus *bus);
struct shmbus_service_info service_counts(struct shmbus *bus);

void echo(void *context, struct shmbus_request *request);

/* These set the size, and PATIENCE unless a timeout is given. */
struct shmbus_call_options *patiently(struct shmbus_call_options *options);
int call_text(struct shmbus_caller *caller, const char *text, struct shmbus_call_options options,
	      struct shmbus_reply *reply);
void start_call(struct shmbus_caller *caller, const char *text, struct shmbus_call_options options);
#define OPTIONS(...) ((struct shmbus_call_options){ .size = 0, __VA_ARGS__ })

bool is_text(const struct shmbus_reply *reply, const char *text);

/* The next event is a reply with this result, to the call that start_call() made with `text`. */
struct shmbus_event expect_reply(struct shmbus *bus, const char *text, int error);

/*
 * A child that is a candidate once this returns. Its handler says a request's first character and,
 * if that is a capital, waits for a cue; then it echoes. With '?' the first attempt gets -EAGAIN.
 */
struct child *spawn_server(void);
void await_leader(struct shmbus *bus, const struct child *server);

#endif
