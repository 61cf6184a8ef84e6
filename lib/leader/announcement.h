/*
 * What a leader has announced. It hangs on the leader's own seat, so one that was robbed and
 * resumes late cannot spoil its successor's, and it counts only while that seat holds the lock.
 *
 * The leader writes the copy that is not current, then advances the revision. A reader therefore
 * never waits for a halted writer.
 *
 * announce:A (storing the revision) pairs with announce:B (loading it): the copy is complete.
 * rewrite:A (the fence before writing a copy) pairs with rewrite:B (the fence after reading one): a
 * reader that saw any of the new bytes sees a later revision, and reads again.
 */
#ifndef LEADER_ANNOUNCEMENT_H
#define LEADER_ANNOUNCEMENT_H

#include "lock/lock.h"

#include <shmbus/leader.h>

/* For a handle that holds the lock. */
int announcement_publish(struct shmbus_lock *lock, const void *value, size_t size);
void announcement_retract(struct shmbus_lock *lock);

/* leader->token is 0 if nobody alive has announced itself. */
int announcement_read(struct client *self, const char *name, struct shmbus_leader *leader);
int announcement_read_entry(struct lock_view lock, struct shmbus_leader *leader);

#endif
