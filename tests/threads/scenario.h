/*
 * Scenarios for ThreadSanitizer, under which Criterion cannot start.
 *
 * It knows memory by address, and each shmbus_open() maps the file anew. So it follows the
 * library's ordering only among threads that share one `struct shmbus`. It cannot see into GLib
 * either: synchronise through the bus, pthreads or <stdatomic.h>.
 */
#ifndef THREADS_SCENARIO_H
#define THREADS_SCENARIO_H

#include "pattern.h"

#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <shmbus.h>
#include <shmbus/sqlite.h>
#include <stdatomic.h>

#define MICROSECOND INT64_C(1000)
/* The timeout for what must happen. No passing scenario waits it out. */
#define PATIENCE (40 * INT64_C(1000000000))

/* The body gets a new bus. Afterwards that must have no other client, and pass shmbus_check(). */
#define SCENARIO(group, name)                                                                      \
	static void group##_##name(struct shmbus *bus);                                            \
	[[gnu::constructor]] static void add_##group##_##name(void)                                \
	{                                                                                          \
		scenario_add("/" #group "/" #name, group##_##name);                                \
	}                                                                                          \
	static void group##_##name(struct shmbus *bus)
void scenario_add(const char *path, void (*body)(struct shmbus *bus));

#define must(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
#define must_succeed(call) must((call) == 0)
[[noreturn]] void give_up(const char *file, int line, const char *what);

/* Another client of the scenario's bus. */
struct shmbus *open_bus(void);
struct shmbus_channel *open_channel(struct shmbus *bus, const char *name, uint32_t flags);
struct shmbus_lock *open_lock(struct shmbus *bus, const char *name);
struct shmbus_election *open_election(struct shmbus *bus, const char *name);

/* The scenario's own database. It has a table `t`, whose one row starts with `n` at 0. */
struct shmbus_db *open_database(struct shmbus *bus);
#define STATEMENT(sql) &(struct shmbus_statement){ (sql), NULL, 0 }, 1

/* Threads that run one function, each with its own index. */
struct crew;
typedef void crew_fn(void *context, unsigned index);
struct crew *crew_start(unsigned count, crew_fn *work, void *context);

/* Wait until each of them sleeps in the library or has finished. This orders no memory. */
void crew_await_sleep(struct crew *crew);

/* Also frees the crew. */
void crew_join(struct crew *crew);

#endif
