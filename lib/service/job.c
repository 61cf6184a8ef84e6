#include "service/term.h"

#include <stdlib.h>
#include <string.h>

int job_read(struct term *term, const struct shmbus_message *message, struct job **read)
{
	size_t size = message->size, body_offset;
	struct job *job;
	char *start;

	if (size < sizeof(job->header))
		return -EBADMSG;
	*read = job = malloc(offsetof(struct job, header) + size);
	if (!job)
		return fail_no_memory();
	start = memcpy((char *)job + offsetof(struct job, header), message->data, size);
	body_offset = sizeof(job->header) + roundup((size_t)job->header.key_size, 8);
	if (body_offset > size ||
	    (job->header.key_size && start[sizeof(job->header) + job->header.key_size - 1])) {
		free(job);
		return -EBADMSG;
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
					 .attempt = job->header.attempt,
					 .format = job->header.format };
	return 0;
}

int job_admit(struct job *job)
{
	struct term *term = job->term;
	int rc = route_find(term, &job->header, job->request.client, &job->route);

	term->users++;
	if (rc == 0) {
		job->slot = pool_record(&term->member.self->segment, job->route->slots, &slot_shape,
					job->header.slot);
		rc = job->slot ? 0 : -EUCLEAN;
	}
	if (rc == 0 && job->header.ticket)
		rc = order_admit(term, job);
	else if (rc == 0)
		workers_queue(term, job);
	if (rc < 0)
		job_free(job);
	return rc;
}

bool job_claim(struct job *job, int64_t now)
{
	struct term *term = job->term;

	if (now - term->clock_offset >= job->header.deadline || job->route->has_ended ||
	    load32(&term->bus->status) != BUS_OPEN || lock_was_stolen(term->lock, term->token) ||
	    !client_is_alive(term->member.self, job->request.client) ||
	    !cas(&job->slot->claim, job->header.serial - 1, job->header.serial))
		return false;
	fetch_add(&term->member.entry->calls, 1);
	return true;
}

void job_free(struct job *job)
{
	if (job->turn)
		order_leave(job->term, job);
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
