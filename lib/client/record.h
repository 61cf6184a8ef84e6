/* Reading about clients from their slots. None of this writes to the segment. */
#ifndef CLIENT_RECORD_H
#define CLIENT_RECORD_H

#include "client/client.h"

/* A slot's latest client. With CLIENT_NONE there is nothing to tell, and the rest is unset. */
struct client_record {
	enum { CLIENT_NONE, CLIENT_ALIVE, CLIENT_ENDED } standing;
	uint64_t id;
	struct process process;
	struct profile profile;
	bool extended;
};

/* False past the last slot. */
bool client_read(struct client *self, uint32_t slot, struct client_record *record);

/* False, with *process zeroed, if its slot is no longer its own. */
bool client_process(struct client *self, uint64_t id, struct process *process);

/*
 * Whether a client that is not alive closed the bus. Once two later clients of its slot have ended,
 * one each way, that can no longer be told, and it counts as having died.
 */
bool client_has_left(struct client *self, uint64_t id);

/* -ESRCH, with the reason why the client is not there. */
int client_missing(struct client *self, uint64_t id);

#define CLIENT_DESCRIPTION_MAX 128
/* Such as: client 4097 ("indexer", pid 52, stopped). Returns `text`. */
const char *client_describe(struct client *self, uint64_t id, char text[CLIENT_DESCRIPTION_MAX]);

/* The latest id that ends in these CLIENT_SHORT_ID_BITS. */
uint64_t client_expand_id(struct client *self, uint32_t short_id);

/* Those that are alive. */
uint32_t client_count(struct client *self);

#endif
