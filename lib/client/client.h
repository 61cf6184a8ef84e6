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
 * retake:A (the CAS that takes a slot) pairs with retake:B (the fence after copying its fields): a
 * reader that saw any of the next owner's writes sees the new id, and discards its copy.
 */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "os/bell.h"
#include "os/life.h"
#include "os/process.h"
#include "segment/pool.h"

#include <shmbus/bus.h>

/* An id is the slot's generation, from 1, followed by the slot's number. */
#define CLIENT_SLOT_BITS 12
#define CLIENT_LIMIT (1u << CLIENT_SLOT_BITS)
/* What fits in a ring entry. */
#define CLIENT_SHORT_ID_BITS 28

enum slot_phase { SLOT_FREE, SLOT_JOINING, SLOT_LIVE };
#define SLOT_PHASE_BITS 2

#define DOORBELL_WIDTH 8
#define DOORBELL_WORDS ((1u << DOORBELL_WIDTH) / 64)

/* See doorbell.h. */
struct doorbell {
	/* Anyone sets a bit, and the owner clears them. */
	word ready[DOORBELL_WORDS];
	/* By the owner: where to knock, once `polling` has been armed. */
	word address;
	struct bell sleeping;
	struct bell polling;
	/* Bumped by one who could not knock, for a thread of the owner's to do it. */
	word32 relay;
	/* Drawn by whoever grants the owner a request, to put its grants in order. */
	word32 tickets;
	/* By the owner: that of its groups. Above DOORBELL_WIDTH, they are the slot's fine bits. */
	word32 width;
};

struct profile {
	/* On the wall clock. */
	int64_t since;
	char label[SHMBUS_LABEL_MAX + 1];
};

struct client_slot {
	/* The id, then the phase. Changed by CAS. */
	word state;
	/* The last generation drawn. Anyone adds to it. */
	word generation;
	/* Ids. The owner sets the first before its life ends; a reaper raises the second. */
	word last_left;
	word last_died;
	/* By the owner: its id, once it counts its children as part of itself. */
	word extended;
	/* These three are the owner's, written while JOINING. */
	struct process process;
	alignas(CACHE_LINE) union life_mutex life;
	struct profile profile;
	/* See peer/address.h. */
	struct pair inbox;
	/* A link; see doorbell.h. */
	word fine_bits;
	word spare[11];
	alignas(CACHE_LINE) struct doorbell doorbell;
};
ASSERT_SIZE(struct client_slot, 384);

struct client_root {
	struct pool slots;
	/* The seats of those who want to hear of each new client, and the bell for that list. */
	word watchers;
	struct bell polled;
};

/* This process's own side of one client. */
struct client {
	struct segment segment;
	/* Read-only and never mapped: a mapping would keep its lock alive in forked children. */
	struct descriptor fence;
	/* 0 for an inspector, which must not write to the segment. */
	uint64_t id;
	struct process process;
	struct profile profile;
	struct client_slot *slot;
	struct life life;
	/* The socket that it knocks from. */
	struct descriptor knocker;
	word32 knocker_state;
};

static inline struct client_root *client_root(struct client *self)
{
	return segment_area(&self->segment, AREA_CLIENTS);
}

static inline uint64_t slot_state_id(uint64_t state)
{
	return state >> SLOT_PHASE_BITS;
}

static inline enum slot_phase slot_state_phase(uint64_t state)
{
	return state % (1u << SLOT_PHASE_BITS);
}

uint32_t client_slot_count(struct client *self);

/* The slot that an id has or had. NULL, with the error text set for -EUCLEAN, if there is none. */
struct client_slot *client_slot_of(struct client *self, uint64_t id);

/* NULL unless the client is alive or dying. */
struct client_slot *client_slot(struct client *self, uint64_t id);

/* Take a slot. -EBUSY if the bus is being destroyed. */
int client_join(struct client *self);
void client_leave(struct client *self);

bool client_is_alive(struct client *self, uint64_t id);

/* Reaps it if its time has come. 0 is always gone. */
bool client_is_gone(struct client *self, uint64_t id);

/* For one that is not alive, and whose process was seen to exit: reap it with no look at /proc. */
void client_reap_exited(struct client *self, uint64_t id);

/* What to sleep on to learn of its death. False if it is not alive. */
bool client_watch(struct client *self, uint64_t id, struct watch *life);

struct checker;
void client_check(struct client *self, struct checker *checker);

#endif
