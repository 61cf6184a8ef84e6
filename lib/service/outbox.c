/* Posting replies along a route, or keeping them until there is room. */
#include "channel/pressure.h"
#include "service/term.h"

#include <stdlib.h>
#include <string.h>

/* With the route locked. */
static int64_t time_left(struct job *job)
{
	struct term *term = job->term;
	int64_t now = clock_now() - term->clock_offset;

	if (!job->route->channel || now >= job->header.deadline ||
	    load(&job->slot->claim) != job->header.serial ||
	    !client_is_alive(term->member.self, job->request.client))
		return 0;
	return job->header.deadline - now;
}

int64_t route_time_left(struct job *job)
{
	int64_t left;

	pthread_mutex_lock(&job->route->mutex);
	left = time_left(job);
	pthread_mutex_unlock(&job->route->mutex);
	return left;
}

/*
 * Or a later reading of the slots would wait for this call until its caller had seen the reply. If
 * the term stands after the post, the caller will see it; otherwise the call is the successor's.
 */
static void clear_ticket(struct job *job)
{
	struct term *term = job->term;

	if (!lock_was_stolen(term->lock, term->token) &&
	    client_is_alive(term->member.self, term->member.self->id))
		cas(&job->slot->ticket, job->header.ticket, 0);
}

static int post(struct job *job, int status, struct shmbus_payload reply)
{
	struct reply_header header = { job->header.serial, job->request.token, job->header.slot,
				       job->reply_format, status };
	struct shmbus_payload parts[] = { { &header, sizeof(header) }, reply };
	int rc = mailbox_post(job->route->channel, parts, CAA_ARRAY_SIZE(parts));

	if (rc == 0 && job->header.ticket && status != -EAGAIN)
		clear_ticket(job);
	if (likely(rc == 0) || rc == -EAGAIN)
		return rc;
	/* There may be room to say why there was none for the reply. */
	header.status = rc;
	header.format = SHMBUS_PLAIN;
	parts[1] = (struct shmbus_payload){ shmbus_last_error(), strlen(shmbus_last_error()) };
	mailbox_post(job->route->channel, parts, CAA_ARRAY_SIZE(parts));
	return rc;
}

static int keep(struct job *job, int status, struct shmbus_payload reply)
{
	job->reply = malloc(reply.size + 1);
	if (!job->reply) {
		failure_write(job->term->member.entry, "out of memory for a reply");
		return fail_no_memory();
	}
	if (reply.size)
		memcpy(job->reply, reply.data, reply.size);
	job->status = status;
	job->reply_size = reply.size;
	if (cds_list_empty(&job->route->outbox))
		term_wake_steward(job->term);
	cds_list_add_tail(&job->link, &job->route->outbox);
	return 0;
}

/* For a reply that has no route. Only a borrowed handle keeps the segment mapped by now. */
static int discard(struct job *job, bool term_is_over)
{
	struct term *term = job->term;
	struct handle handle;

	term_lock(term);
	term_is_over |= term->over;
	term_unlock(term);
	if (!term_is_over)
		return fail_literal(-ESRCH, "the caller has gone");
	if (handle_borrow(&handle, term->bus) == 0) {
		fetch_add(&term->member.entry->stale_replies, 1);
		handle_return(&handle, 0);
	}
	return fail_literal(-ENOLCK, "the term is over, so the reply was discarded");
}

int route_reply(struct job *job, int status, struct shmbus_payload reply)
{
	struct route *route = job->route;
	bool is_open, was_robbed, is_kept = false;
	int rc = -EAGAIN;

	pthread_mutex_lock(&route->mutex);
	was_robbed = route->channel && lock_was_stolen(job->term->lock, job->request.token);
	is_open = route->channel && !was_robbed;
	if (likely(is_open && cds_list_empty(&route->outbox)))
		rc = post(job, status, reply);
	if (unlikely(is_open && rc == -EAGAIN)) {
		rc = keep(job, status, reply);
		is_kept = rc == 0;
	}
	pthread_mutex_unlock(&route->mutex);
	if (unlikely(!is_open))
		rc = discard(job, was_robbed);
	if (likely(!is_kept))
		job_finish(job);
	return rc;
}

/* Move the jobs whose replies have been posted, or are no longer wanted, to `done`. */
static bool flush(struct route *route, struct cds_list_head *done, struct sleep *sleep)
{
	struct job *job, *next;
	bool is_full = false;

	pthread_mutex_lock(&route->mutex);
	cds_list_for_each_entry_safe(job, next, &route->outbox, link) {
		is_full = time_left(job) &&
			  post(job, job->status,
			       (struct shmbus_payload){ job->reply, job->reply_size }) == -EAGAIN;
		if (is_full)
			break;
		cds_list_move(&job->link, done);
	}
	if (is_full && sleep)
		pressure_add_to_sleep(route->channel, sleep);
	pthread_mutex_unlock(&route->mutex);
	return is_full;
}

bool routes_flush(struct term *term, struct sleep *sleep)
{
	bool any_is_full = false;
	struct route *route;

	term_lock(term);
	cds_list_for_each_entry(route, &term->routes, link) {
		struct job *job, *next;
		CDS_LIST_HEAD(done);

		term_unlock(term);
		any_is_full |= flush(route, &done, sleep);
		term_lock(term);
		cds_list_for_each_entry_safe(job, next, &done, link)
			job_free(job);
	}
	term_unlock(term);
	return any_is_full;
}
