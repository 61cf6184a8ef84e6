/* Asking the leader. */
#ifndef SQLITE_REQUEST_H
#define SQLITE_REQUEST_H

#include "sqlite/db.h"

/* Every request may be sent again. */
int request_options(const struct shmbus_call_options *given, struct shmbus_call_options *options);

/* Put the request in db->request. */
int request_encode(struct shmbus_db *db, enum request_kind kind,
		   const struct shmbus_statement *statements, size_t count);

/* Send that, and read the reply, which is also left in *reply. */
int request_send(struct shmbus_db *db, const struct shmbus_call_options *options,
		 struct shmbus_reply *reply, struct shmbus_outcome *outcome);

#endif
