/*
 * A term's threads, which are started as they are needed.
 *
 * One at a time reads the mailbox, and it runs what it reads itself: a hand-off would cost ten
 * times what a quick call does. Before a slow handler it wakes another to read on. For when a quick
 * one turns out slow, an idle worker looks in now and then, for as long as calls keep coming.
 */
#ifndef SERVICE_WORKERS_H
#define SERVICE_WORKERS_H

#include "service/job.h"

#define WORKERS_DEFAULT 8
#define WORKERS_MAX 1024

/* Guarded by the term's mutex. */
struct workers {
	pthread_t threads[WORKERS_MAX];
	unsigned count;
	unsigned idle;
	unsigned in_handlers;
	pthread_cond_t wanted;
	struct cds_list_head ready;
	/* Whether one is reading, one is looking in, and one has been woken but has not run yet. */
	bool reading;
	bool looking;
	bool summoned;
	bool handlers_are_slow;
	bool stopping;
	bool mailbox_is_damaged;
	int64_t last_began;
	int64_t look_interval;
};

void workers_init(struct workers *workers);
int workers_start(struct term *term);

/* 0 unless they cannot go on. */
int workers_failure(struct term *term);

/* Returns once every handler has. */
void workers_stop(struct term *term);

/* These need the term locked. Only a worker may queue without calling workers_attend() after. */
void workers_queue(struct term *term, struct job *job);
void workers_attend(struct term *term);
void workers_drop_jobs(struct term *term);

#endif
