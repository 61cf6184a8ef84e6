/*
 * The shared side of a service. Its leader is that of the lock of the same name.
 *
 * Requests go to a mailbox that the leader makes for its term, and replies to one of each caller's.
 * A caller keeps what it sent, so nothing that dies with a leader is needed again. What must
 * outlive both is in the caller's slots, one for each call in flight:
 *
 *   claim   Each send has a serial, one more than this. The leader swaps it to the serial just
 *           before it runs the handler, and the caller does the same to take the send back. So
 *           however either halts, exactly one of them has it.
 *   ticket  An ordered call's place among all of the service's. See order.h.
 *
 *   slot:A (storing a ticket, then a fence) pairs with slot:B (loading it): its order key and
 *   deadline are set, and a leader that the caller has not seen yet will see it.
 */
#ifndef SERVICE_REGISTRY_H
#define SERVICE_REGISTRY_H

#include "client/names.h"

#define FAILURE_WORDS 31

struct call_slot {
	word claim;
	/* 0 unless the call is ordered. The caller sets it, and either side clears it. */
	word ticket;
	/* By the caller: the hash of the order key, and the deadline on the machine's clock. */
	word order;
	word deadline;
};
ASSERT_SIZE(struct call_slot, 32);

enum role { ROLE_CALLER, ROLE_CANDIDATE, ROLE_OPENING, ROLE_SERVING };
#define ROLE_BITS 2

/* All by the owner. */
struct service_seat {
	struct seat seat;
	/* Its id and then its role, so that what a dead owner left never passes for the next's. */
	word role;
	/* A number that no other caller of the service has had, or 0. */
	word caller;
	/* The link to a pool of struct call_slot. */
	word slots;
	word spare[2];
};
ASSERT_SIZE(struct service_seat, SEAT_SIZE);

struct service_entry {
	struct name_entry name;
	/* By each leader before it announces: its token, and its mailbox's number. */
	struct pair mailbox;
	/* The last ticket and the last caller's number. */
	word tickets;
	word callers;
	/* How often an ordered call has been made and not sent at once. */
	word withheld;
	/* Bumped when the leader has housekeeping to do. */
	word32 chores;
	/* Counters, which anyone adds to. */
	alignas(CACHE_LINE) word calls;
	word resends;
	word unknown_outcomes;
	word stale_replies;
	word spare[4];
	/* By the elected: why its open or a request failed, as text. It is only ever shown. */
	word failure[FAILURE_WORDS + 1];
};
ASSERT_SIZE(struct service_entry, 512);

extern const struct name_kind service_kind;
extern const struct pool_shape slot_shape;

/* One handle's place at a service. */
struct membership {
	struct client *self;
	struct service_entry *entry;
	struct service_seat *seat;
};

int membership_begin(struct membership *member, struct client *self, const char *name);
void membership_set_role(const struct membership *member, enum role role);
/* It does nothing to one that has not begun. */
void membership_end(struct membership *member);

/* The seat's owner and its role; 0 unless that is alive. */
uint64_t seat_member(struct client *self, const struct service_seat *seat, enum role *role);

/* NULL, with the error text set for -EUCLEAN, if the seat has none. */
struct pool *seat_slots(struct client *self, const struct service_seat *seat);

#define FAILURE_MAX (FAILURE_WORDS * sizeof(word) + 1)
void failure_write(struct service_entry *entry, const char *text);
void failure_read(const struct service_entry *entry, char text[FAILURE_MAX]);

#endif
