/* The lock table: which entries keep their names, and how tokens keep rising when one does not. */
#ifndef LOCK_TABLE_H
#define LOCK_TABLE_H

#include "lock/state.h"

extern const struct name_kind lock_kind;

/* Take a seat at a lock, whose tokens are then above all that its name has had. */
int lock_table_open(struct client *self, const char *name, struct name_place *place);

/*
 * A futex that changes when the name's leader does, other than by dying. Names share them, and
 * they are apart from the entries, so that watching needs no seat and no write access.
 */
word32 *lock_table_signal(struct client *self, uint32_t name_hash);

#endif
