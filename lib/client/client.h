/*
 * Clients, and how the others learn that one has died.
 *
 * Everything that a client holds in the segment names it by id, and no id is used twice. So reaping
 * is one CAS that frees the client's slot: from then on whatever bears its id is free by
 * definition, and whoever next wants such a thing takes it. There is no clean-up to be halted in.
 *
 *   alive   its life mutex is held
 *   dying   the kernel has marked that mutex. Its other threads may still run, and its files are
 *           still open, so only what it was waiting for may be passed over: cursors, queue places
 *   gone    it can no longer act, and its slot is free
 *
 * The step to gone waits for the fence: a read lock on byte `id` of the bus file, which the kernel
 * drops when the process closes its files. Since that happens one file at a time, it also waits
 * for the exit to finish, where the process can be seen.
 *
 * slot:A (state becomes LIVE) pairs with slot:B (reading it): the mutex is held, the fields set.
 */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "os/life.h"
#include "os/process.h"
#include "segment/pool.h"

/* An id is the slot's generation, from 1, followed by the slot's number. */
#define CLIENT_SLOT_BITS 12
#define CLIENT_LIMIT (1u << CLIENT_SLOT_BITS)
/* What fits in a ring entry. */
#define CLIENT_SHORT_ID_BITS 28

enum slot_phase { SLOT_FREE, SLOT_JOINING, SLOT_LIVE };
#define SLOT_PHASE_BITS 2

struct client_slot {
	/* The id, then the phase. Changed by CAS. */
	word state;
	/* The last generation drawn. Anyone adds to it. */
	word generation;
	/* The rest is the owner's, written while JOINING. */
	struct process process;
	_Alignas(CACHE_LINE) union life_mutex life;
	char spare[128];
};
ASSERT_SIZE(struct client_slot, 256);

/* This process's own side of one client. */
struct client {
	struct segment segment;
	/* Read-only and never mapped: a mapping would keep its lock alive in forked children. */
	struct descriptor fence;
	/* 0 for an inspector, which must not write to the segment. */
	uint64_t id;
	struct process process;
	struct client_slot *slot;
	struct life life;
};

/* Take a slot. -EBUSY if the bus is being destroyed. */
int client_join(struct client *self);
void client_leave(struct client *self);

bool client_is_alive(struct client *self, uint64_t id);

/* Reaps it if its time has come. 0 is always gone. */
bool client_is_gone(struct client *self, uint64_t id);

/* What to sleep on to learn of its death. False if it is not alive. */
bool client_watch(struct client *self, uint64_t id, struct watch *life);

/* False, with *process zeroed, if its slot is no longer its own. */
bool client_process(struct client *self, uint64_t id, struct process *process);

#define CLIENT_DESCRIPTION_MAX 64
/* Such as "client 4097 (pid 52, stopped)". Returns `text`. */
const char *client_describe(struct client *self, uint64_t id, char text[CLIENT_DESCRIPTION_MAX]);

/* The latest id that ends in these CLIENT_SHORT_ID_BITS. */
uint64_t client_expand_id(struct client *self, uint32_t short_id);

/* The number of clients that are alive, or an error. */
int client_count(struct client *self);

struct checker;
void client_check(struct client *self, struct checker *checker);

#endif
