#include "service/term.h"

#include <stdlib.h>
#include <string.h>

struct job *job_read(struct term *term, const struct shmbus_message *message)
{
	size_t body_offset, size = message->size;
	struct job *job =
		size >= sizeof(job->header) ? malloc(offsetof(struct job, header) + size) : NULL;
	char *start;

	if (!job)
		return NULL;
	start = memcpy((char *)job + offsetof(struct job, header), message->data, size);
	body_offset = sizeof(job->header) + roundup((size_t)job->header.key_size, 8);
	if (body_offset > size ||
	    (job->header.key_size && start[sizeof(job->header) + job->header.key_size - 1])) {
		free(job);
		return NULL;
	}
	memset(job, 0, offsetof(struct job, header));
	job->term = term;
	job->request =
		(struct shmbus_request){ .data = start + body_offset,
					 .size = size - body_offset,
					 .key = job->header.key_size ? start + sizeof(job->header)
								     : NULL,
					 .client = message->sender,
					 .token = term->token,
					 .attempt = job->header.attempt };
	return job;
}

void job_admit(struct job *job)
{
	struct term *term = job->term;

	term->users++;
	job->route = route_find(term, &job->header, job->request.client);
	if (job->route)
		job->slot = pool_record(&term->member.self->segment, job->route->slots, &slot_shape,
					job->header.slot);
	if (job->slot && !job->header.ticket)
		workers_queue(term, job);
	else if (!job->slot || order_admit(term, job) < 0)
		job_free(job);
}

bool job_claim(struct job *job, int64_t now)
{
	struct term *term = job->term;

	if (now - term->clock_offset >= job->header.deadline || job->route->has_ended ||
	    lock_was_stolen(term->lock, term->token) ||
	    !client_is_alive(term->member.self, job->request.client) ||
	    !cas(&job->slot->claim, job->header.serial - 1, job->header.serial))
		return false;
	fetch_add(&term->member.entry->calls, 1);
	return true;
}

void job_free(struct job *job)
{
	if (job->turn)
		order_end_turn(job->term, job->turn);
	if (job->route)
		route_put(job->route);
	job->term->users--;
	free(job->reply);
	free(job);
}

void job_finish(struct job *job)
{
	struct term *term = job->term;

	term_lock(term);
	job_free(job);
	term_unlock_or_free(term);
}
