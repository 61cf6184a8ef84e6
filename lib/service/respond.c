/* What a handler does with a request. */
#include "service/term.h"

#include <string.h>

static int answer(struct job *job, int status, struct shmbus_payload reply)
{
	/* Before the caller can hear of it, and try again. */
	if (status == -EAGAIN && job->header.ticket) {
		term_lock(job->term);
		order_keep_place(job->term, job);
		term_unlock(job->term);
	}
	return route_reply(job, status, reply);
}

static int answer_mistake(struct job *job, int code, const char *text)
{
	answer(job, code, (struct shmbus_payload){ text, strlen(text) });
	return fail_literal(code, text);
}

int shmbus_respond_as(struct shmbus_request *request, enum shmbus_format format, const void *data,
		      size_t size)
{
	struct job *job = (struct job *)request;

	if (!job)
		return fail_null("the request");
	if (size > SHMBUS_MESSAGE_MAX)
		return answer_mistake(job, -EMSGSIZE,
				      "the reply is larger than the limit of 16 MiB");
	if (size && !data)
		return answer_mistake(job, -EINVAL, "the reply is NULL");
	if (format_validate(format) < 0)
		return answer_mistake(job, -EINVAL, "the reply has an unknown format");
	job->reply_format = format;
	return answer(job, 0, (struct shmbus_payload){ data, size });
}

int shmbus_respond(struct shmbus_request *request, const void *data, size_t size)
{
	return shmbus_respond_as(request, SHMBUS_PLAIN, data, size);
}

int shmbus_respond_error(struct shmbus_request *request, int status, const char *text)
{
	struct job *job = (struct job *)request;

	if (!job)
		return fail_null("the request");
	if (!status)
		return answer_mistake(job, -EINVAL, "the handler gave an error whose code is 0");
	return answer(
		job, status,
		(struct shmbus_payload){ text, text ? strnlen(text, SHMBUS_MESSAGE_MAX) : 0 });
}

int64_t shmbus_time_left(struct shmbus_request *request)
{
	return request ? route_time_left((struct job *)request) : 0;
}
