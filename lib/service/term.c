#include "service/term.h"

#include "client/sleep.h"
#include "leader/announcement.h"
#include "os/timebase.h"

#include <stdlib.h>

/* An awaited turn is not rung for, nor room for certain, so they are polled at growing intervals.
 */
#define CHORE_POLL_MIN (100 * MICROSECOND)
#define CHORE_POLL_MAX (20 * MILLISECOND)
/* So that chores take only a small share of a busy term's time. */
#define CHORE_REST_FACTOR 8
/* Each round visits every route, so with many, the news of a while is seen to at once. */
#define REST_PER_ROUTE 500
/* How long a term that has ended waits for callers to make room for its last replies. */
#define LAST_REPLIES_PATIENCE SECOND

void term_unlock_or_free(struct term *term)
{
	bool is_unused = !term->users;

	term_unlock(term);
	if (!is_unused)
		return;
	bus_unreference(term->bus);
	free(term->route_table);
	free(term);
}

static struct term *term_new(struct shmbus_lock *lock, const struct membership *member,
			     const struct shmbus_service *service)
{
	struct route **table = calloc(CHANNEL_LIMIT, sizeof(struct route *));
	struct term *term = table ? malloc(sizeof(*term)) : NULL;

	if (!term) {
		free(table);
		return NULL;
	}
	*term = (struct term){ .bus = lock->handle.bus,
			       .lock = lock->view,
			       .member = *member,
			       .service = *service,
			       .token = lock->token,
			       .clock_offset = timebase_offset(),
			       .mutex = PTHREAD_MUTEX_INITIALIZER,
			       .users = 1,
			       .route_table = table,
			       .routes = CDS_LIST_HEAD_INIT(term->routes) };
	workers_init(&term->workers);
	order_init(&term->order);
	fetch_add(&term->bus->references, 1);
	return term;
}

static int announce(struct term *term, struct shmbus_lock *lock)
{
	struct pair *shared = &term->member.entry->mailbox;
	struct pair_value before;
	int rc = mailbox_make(term->bus, &term->mailbox);

	if (rc == 0)
		rc = workers_start(term);
	if (rc < 0)
		return rc;
	/* A robbed leader that resumes here leaves its successor's alone. */
	do
		before = pair_load(shared);
	while (before.version < term->token &&
	       !pair_cas(shared, before,
			 (struct pair_value){ term->token, term->mailbox->ring.number }));
	return announcement_publish(lock, NULL, 0);
}

static int do_chores_until_the_end(struct term *term, struct shmbus_lock *lock)
{
	struct deadline unlimited = { .timeout = SHMBUS_FOREVER };
	int64_t poll = CHORE_POLL_MIN;

	for (;;) {
		struct watch events[] = { futex_sample(&term->member.entry->chores),
					  bell_arm(&lock->seat->seat.bell) };
		int64_t began = clock_now(), now, rest;
		struct sleep sleep;
		bool is_waiting;
		int rc = lock_confirm(lock);

		if (rc == 0)
			rc = handle_may_wait(&lock->handle, &unlimited);
		if (rc == 0)
			rc = workers_failure(term);
		if (rc < 0)
			return rc;
		sleep_begin(&sleep, &lock->handle, events, CAA_ARRAY_SIZE(events));
		is_waiting = routes_flush(term, &sleep);
		rest = (int64_t)routes_review(term, &sleep) * REST_PER_ROUTE;
		is_waiting |= order_review(term);
		now = clock_now();
		sleep_until(&sleep, now + MIN(is_waiting ? poll + (now - began) * CHORE_REST_FACTOR
							 : BACKSTOP,
					      BACKSTOP));
		rest -= clock_now() - now;
		if (rest > CHORE_POLL_MIN)
			nap(rest);
		poll = load32(events[0].address) == events[0].seen ? MIN(2 * poll, CHORE_POLL_MAX)
								   : CHORE_POLL_MIN;
	}
}

static void wind_up(struct term *term)
{
	struct deadline deadline = { .timeout = LAST_REPLIES_PATIENCE };

	while (routes_flush(term, NULL) && !deadline_passed(&deadline))
		nap(MILLISECOND);
	term_lock(term);
	term->over = true;
	order_clear(term);
	workers_drop_jobs(term);
	term_unlock(term);
	routes_close(term);
}

int term_serve(struct shmbus_lock *lock, const struct membership *member,
	       const struct shmbus_service *service)
{
	struct term *term = term_new(lock, member, service);
	int rc = term ? announce(term, lock) : fail_no_memory();

	if (rc == 0 && service->announced)
		service->announced(service->context, term->token);
	if (rc == 0)
		rc = do_chores_until_the_end(term, lock);
	if (rc != -ECANCELED && rc != -ENOLCK && rc != -ESHUTDOWN)
		failure_write(member->entry, shmbus_last_error());
	if (term)
		workers_stop(term);
	if (service->close)
		service->close(service->context);
	if (!term)
		return rc;
	wind_up(term);
	/* Only now, since callers take it to mean that no more replies will come. */
	announcement_retract(lock);
	shmbus_channel_close(term->mailbox);
	term_lock(term);
	term->users--;
	term_unlock_or_free(term);
	return rc;
}
