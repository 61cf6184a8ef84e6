/*
 * shmbus: broadcast channels, locks and leader election for the processes of one Linux machine.
 *
 * These rules hold for every call unless it says otherwise.
 *
 * Results   0 or -errno. shmbus_last_error() gives the cause as a sentence.
 * Timeouts  Nanoseconds on the monotonic clock. 0 does not wait and SHMBUS_FOREVER has no limit.
 * Names     C strings of 0 to SHMBUS_NAME_MAX bytes, compared exactly.
 * Options   May be NULL. Set .size = sizeof(options); any other field left zero is its default.
 * Threads   A bus is safe from any thread. So are a cache and a server. Any other handle is used
 *           by one thread at a time, not always the same one.
 * Signals   The library installs no handler, and a signal does not end a wait. The cancel calls
 *           are the only ones that a signal handler may make.
 * fork()    A child can only close the handles that it inherited, which leaves the parent alone.
 *           It opens its own bus.
 *
 * Errors that most calls share:
 *   -EINVAL        a bad argument
 *   -ENAMETOOLONG  a name of more than SHMBUS_NAME_MAX bytes
 *   -ENOMEM        no private memory
 *   -ENOSPC        the bus's file system is full, or the bus has reached its max_size
 *   -ENFILE        one of the bus's tables has reached its limit
 *   -EUCLEAN       the bus's file is damaged
 *   -EROFS         the bus was opened with SHMBUS_INSPECT
 *   -ECANCELED     the wait was cancelled
 *   -ESHUTDOWN     the bus has been closed
 *   -ECHILD        the handle was inherited through fork()
 */
#ifndef SHMBUS_H
#define SHMBUS_H

#include <shmbus/bus.h>
#include <shmbus/cache.h>
#include <shmbus/call.h>
#include <shmbus/channel.h>
#include <shmbus/event.h>
#include <shmbus/inspect.h>
#include <shmbus/leader.h>
#include <shmbus/lock.h>
#include <shmbus/peer.h>
#include <shmbus/serve.h>
#include <shmbus/store.h>

#endif
