/* Opening, closing and removing a bus. <shmbus.h> has the rules that all calls share. */
#ifndef SHMBUS_BUS_H
#define SHMBUS_BUS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHMBUS_VERSION "0.1.0"
#define SHMBUS_FOREVER INT64_MAX
#define SHMBUS_NAME_MAX 512
#define SHMBUS_LABEL_MAX 63

/* One open bus, which is one client of it. */
struct shmbus;

/* Fail with -ENOENT instead of creating the bus. */
#define SHMBUS_EXISTING 0x1u
/* Only look: map an existing bus read-only and do not become a client. */
#define SHMBUS_INSPECT 0x2u

struct shmbus_options {
	size_t size;
	uint32_t flags;
	/* The permissions of a new bus, whatever the umask. Default 0600. */
	uint32_t mode;
	/* The group of a new bus. Default: the creator's. */
	uint32_t group;
	uint32_t reserved;
	/* What a new bus may grow to: 1 MiB to 64 GiB, default 16 GiB. Each client maps this much
	 * address space; memory is taken only as it is used. */
	uint64_t max_size;
	/* How this client appears to others, in up to SHMBUS_LABEL_MAX bytes. Default: the
	 * program's name. */
	const char *label;
};

/*
 * Attach to a bus, creating it if need be. A NULL name means $SHMBUS, or else "default". A name
 * with a '/' is a path; any other is a file in $SHMBUS_DIR, or else /dev/shm, private to the user.
 * A client owns a sleeping thread and three to six descriptors, which the program must leave open.
 *   -EACCES  no permission, or the file is a symlink, another user's or more open than .mode
 *   -EPROTO  the file is no bus, or was made by an incompatible build
 *   -ESTALE  the file or its folder was removed or replaced while other clients still use it
 *   -EBUSY   a process is stopped in the middle of destroying the bus, or keeps destroying it
 */
int shmbus_open(const char *name, const struct shmbus_options *options, struct shmbus **bus);

/*
 * Leave the bus: release its locks and stop its listeners. Calls in progress on other threads
 * return -ESHUTDOWN first. Each remaining handle still needs its own close, before or after this.
 * NULL is ignored.
 */
void shmbus_close(struct shmbus *bus);

/* This client's id, which the bus never gives out again. 0 under SHMBUS_INSPECT. */
uint64_t shmbus_client_id(const struct shmbus *bus);

/* A random number, drawn when the bus was created, that tells it from buses anywhere else. */
uint64_t shmbus_bus_id(const struct shmbus *bus);

/*
 * Make the programs that this process starts from now on count as part of it: if it dies, its
 * locks pass on only when they have ended too. They inherit two read-only descriptors. Releasing a
 * lock or closing the bus does not wait for them.
 */
int shmbus_extend_to_children(struct shmbus *bus);

/*
 * Remove a bus that nobody uses. Nothing else ever removes one.
 *   -ENOENT  there is no such bus
 *   -EBUSY   it has clients
 *   -EPROTO  the name is a path, and the file there is no bus
 */
int shmbus_destroy(const char *name);

/*
 * For a language whose signal handlers run later, on the waiting thread. From now on, while this
 * thread waits to acquire, campaign or call, it runs `check` after each signal and every 100 ms.
 * If that returns 0 the wait goes on and keeps its place; otherwise it ends with -ECANCELED.
 * `check` must not use the waiting handle, nor close its bus. NULL turns this off.
 */
void shmbus_check_while_waiting(int (*check)(void));

/* This thread's last failure, valid until its next one. Names appear in it unescaped. */
const char *shmbus_last_error(void);

/* Set that text, and return `code`: for callbacks, and for libraries on top of this one. */
int shmbus_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

#ifdef __cplusplus
}
#endif

#endif
