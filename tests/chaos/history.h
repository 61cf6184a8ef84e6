/*
 * What each process of a chaos run did, in a file of its own that survives its being killed.
 *
 * Times come from one counter that all share. A record is made just before an operation or just
 * after it, so two records can prove that one operation ended before another began.
 */
#ifndef CHAOS_HISTORY_H
#define CHAOS_HISTORY_H

#include <stdint.h>

/* Senders overrun the last channel, and steal only the last lock. The first lock is an election. */
#define CHANNELS 3
#define LOCKS 4
#define OVERRUN_CHANNEL (CHANNELS - 1)
#define STOLEN_LOCK (LOCKS - 1)
#define ELECTION 0

/* The first half are keys of the store, and the rest those of the cache. */
#define VALUES 16
/* One more value, whose version is the number of writes to the database. */
#define DATABASE_TOTAL VALUES
#define ORDER_KEYS 3

#define HISTORY_RECORDS_MAX 400000

/* `object` is a lock, a channel, or for direct messages the recipient's client id. */
enum record_kind {
	JOINED,     /* after the open. object: its client id */
	LEAVING,    /* before the close */
	KILLING,    /* by the conductor, before the signal. object: the victim's number */
	OPENING,    /* before a channel's open */
	LISTENING,  /* after it. a: whether it is lossy */
	POSTING,    /* before. a: the first message's number, b: how many, c: its form */
	POSTED,     /* after. a: the result, b: the sequence that it was told, or 0 */
	FORM_SEEN,  /* before a RECEIVED that is not plain. a: the form */
	RECEIVED,   /* a: the number, b: the sequence, c: the sender */
	MISSED,     /* a: how many posts */
	DRAINED,    /* a: a time before the receive that found nothing */
	ASKING,     /* before. a: the flags */
	QUEUED,     /* after a request returned */
	GRANTED,    /* a: the token, b: previous */
	RELEASING,  /* before */
	RELEASED,   /* after. a: the result */
	SAW_LEADER, /* a: the token, b: the client */
	SAW_END,    /* object: a client, a: whether it left */
	WROTE,   /* after a write or an invalidation. object: a value, a: its version, b: whether it
		    was a repeat */
	READ,    /* a: the version, b: a time before the get */
	CALLING, /* before. object: the call's number, a: its order key or 0, b: whether it may be
		    repeated */
	CALLED,  /* after it has started */
	HANDLED, /* by the handler. object: the call's number */
	ANSWERED, /* a: the result, b: whether it may have run */
};

struct record {
	uint64_t time;
	uint64_t kind;
	uint64_t object;
	uint64_t a;
	uint64_t b;
	uint64_t c;
};

/* A post's form is its format, or this for a posted gap, whose count stands for its number. */
#define FORM_GAP 3

/* A message's number starts with its sender's. */
#define SERIAL_BITS 24

/* Before any fork. */
void history_start_clock(void);
uint64_t history_now(void);

/* Make the file `number` in the working folder this process's history. The conductor's is 0. */
void history_begin(unsigned number);
bool history_is_nearly_full(void);
void history_add(enum record_kind kind, uint64_t object, uint64_t a, uint64_t b, uint64_t c);

#endif
