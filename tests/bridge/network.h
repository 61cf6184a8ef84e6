/* A broker on loopback, and buses that stand for machines. Each is named by a string. */
#ifndef TESTS_BRIDGE_NETWORK_H
#define TESTS_BRIDGE_NETWORK_H

#include "shell.h"
#include "test.h"

/* Sets $PORT and $URL. A test's later brokers have the port of its first. */
struct child *start_broker(const char *configuration);

/* `job` names its output; its first letter is the bus. `arguments` follow `--nats $URL`. */
struct child *start_standby(const char *job, const char *arguments);

/* The same, once it is live. */
struct child *start_bridge(const char *job, const char *arguments);

/* Until the bridge has gone live this many times. */
void await_bridging(const char *job, unsigned times);

struct shmbus *open_machine(const char *name);
struct shmbus_channel *open_listener(const char *machine, const char *channel);
struct shmbus_channel *open_sender(const char *machine, const char *channel);

/* The next thing received is a gap. Returns its count. */
uint64_t expect_gap(struct shmbus_channel *listener);

/* The next message is `text`. Returns how many gaps came before it. */
unsigned expect_text_after_gaps(struct shmbus_channel *listener, const char *text);

/* What a process occupies, apart from buses and programs. */
size_t private_memory(const struct child *child);

#endif
