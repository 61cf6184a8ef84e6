#include "service/call.h"

#include "segment/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_DEFAULT (5 * SECOND)
#define TIMEOUT_MAX (SECOND * 3600 * 24)
#define ATTEMPTS_DEFAULT 3
#define BACKOFF_DEFAULT (200 * MILLISECOND)

static int check_key(const char *key, const char *what)
{
	if (key && strnlen(key, SHMBUS_NAME_MAX + 1) > SHMBUS_NAME_MAX)
		return fail(-ENAMETOOLONG, "the %s key is longer than the limit of %d bytes", what,
			    SHMBUS_NAME_MAX);
	return 0;
}

static int read_options(const struct shmbus_call_options *given,
			struct shmbus_call_options *options)
{
	int rc = options_copy(options, sizeof(*options), given);

	if (rc < 0)
		return rc;
	if (options->flags & ~SHMBUS_IDEMPOTENT || options->reserved)
		return fail(-EINVAL, "unknown call flags in %#x",
			    options->flags | options->reserved);
	if (format_validate(options->format) < 0)
		return -EINVAL;
	if (options->timeout_ns < 0 || options->timeout_ns > TIMEOUT_MAX)
		return fail_literal(-EINVAL,
				    "a call's timeout must be positive, and at most a day");
	if (options->backoff_ns < 0)
		return fail(-EINVAL, "backoff_ns is %" PRId64 "; it cannot be negative",
			    options->backoff_ns);
	/* Most likely an unset variable, which would make every operation a repeat of the first. */
	if (options->key && !*options->key)
		return fail_literal(-EINVAL, "the operation key is empty");
	rc = check_key(options->key, "operation");
	return rc < 0 ? rc : check_key(options->order, "order");
}

static int copy_request(struct call *call)
{
	char *copy = malloc(call->key.size + call->body.size + 1);

	if (!copy)
		return fail_no_memory();
	call->owned = copy;
	if (call->key.size)
		call->key.data = memcpy(copy, call->key.data, call->key.size);
	if (call->body.size)
		call->body.data = memcpy(copy + call->key.size, call->body.data, call->body.size);
	return 0;
}

static void take_ticket(struct shmbus_caller *caller, struct call *call, const char *order)
{
	call->header.order = hash_text(order, caller->member.self->segment.hash_seed);
	call->header.ticket = fetch_add(&caller->member.entry->tickets, 1) + 1;
	store(&call->slot->order, call->header.order);
	store(&call->slot->deadline, (uint64_t)call->header.deadline);
	store(&call->slot->ticket, call->header.ticket);
	full_fence(); /* slot:A */
}

int call_begin(struct shmbus_caller *caller, struct shmbus_payload body,
	       const struct shmbus_call_options *given, bool copies, int64_t now,
	       struct call **begun)
{
	struct shmbus_call_options options = {};
	struct call *call;
	int rc = given ? read_options(given, &options) : 0;

	if (rc < 0)
		return rc;
	if (body.size > SHMBUS_MESSAGE_MAX)
		return fail(-EMSGSIZE, "the request is larger than the limit of 16 MiB (%zu bytes)",
			    SHMBUS_MESSAGE_MAX);
	if (body.size && !body.data)
		return fail_null("the request");
	rc = caller_provide_call(caller);
	if (rc < 0)
		return rc;
	*begun = call = caller_first(caller, CALL_FREE);
	call->key =
		(struct shmbus_payload){ options.key, options.key ? strlen(options.key) + 1 : 0 };
	call->body = body;
	if (copies && copy_request(call) < 0)
		return -ENOMEM;
	call->may_repeat = options.key || options.flags & SHMBUS_IDEMPOTENT;
	call->attempts_max = options.attempts ? options.attempts : ATTEMPTS_DEFAULT;
	call->backoff = options.backoff_ns ? options.backoff_ns : BACKOFF_DEFAULT;
	call->deadline = now + (options.timeout_ns ? options.timeout_ns : TIMEOUT_DEFAULT);
	call->reply = (struct shmbus_reply){};
	call->header.deadline = call->deadline - caller->clock_offset;
	call->header.attempt = 1;
	call->header.format = options.format;
	call->header.key_size = (uint32_t)call->key.size;
	if (options.order)
		take_ticket(caller, call, options.order);
	caller->timers_due = MIN(caller->timers_due, call->deadline);
	call_move(caller, call, CALL_UNSENT);
	return 0;
}

bool call_take_back(struct call *call)
{
	if (cas(&call->slot->claim, call->header.serial - 1, call->header.serial))
		return true;
	/* A claim that has moved on tells the handler that nobody waits. */
	store(&call->slot->claim, ++call->header.serial);
	call->reply.may_have_run = true;
	return false;
}

static void return_ticket(struct call *call)
{
	if (call->header.ticket)
		store(&call->slot->ticket, 0);
	call->header.ticket = 0;
}

void call_withdraw(struct call *call)
{
	if (call->stage == CALL_SENT) {
		call_take_back(call);
		/* Only so that it is not taken back twice. */
		call->stage = CALL_UNSENT;
	}
	return_ticket(call);
}

static void end(struct shmbus_caller *caller, struct call *call, int result, void *owned)
{
	free(call->owned);
	call->owned = owned;
	call->result = result;
	call_move(caller, call, CALL_DONE);
}

void call_fail(struct shmbus_caller *caller, struct call *call, int error)
{
	call_withdraw(call);
	call->reply = (struct shmbus_reply){ .may_have_run = call->reply.may_have_run };
	end(caller, call, error, strdup(shmbus_last_error()));
}

void call_finish(struct shmbus_caller *caller, struct call *call)
{
	return_ticket(call);
	end(caller, call, call->reply.status ? -EREMOTEIO : 0, NULL);
	caller->borrower = call;
}

void call_keep_reply(struct shmbus_caller *caller)
{
	struct call *call = caller->borrower;

	if (likely(!call))
		return;
	caller->borrower = NULL;
	call->owned = malloc(call->reply.size + 1);
	if (call->owned)
		call->reply.data = memcpy(call->owned, call->reply.data, call->reply.size);
	else
		call_fail(caller, call, fail_no_memory());
}

int call_deliver(struct shmbus_caller *caller, struct call *call)
{
	const struct shmbus_reply *reply = &caller->delivered;

	caller->delivered = call->reply;
	free(caller->delivered_copy);
	caller->delivered_copy = call->owned;
	call->owned = NULL;
	if (caller->borrower == call)
		caller->borrower = NULL;
	/* At the front, so that a handle with one call at a time keeps to one slot. */
	call->stage = CALL_FREE;
	cds_list_move(&call->link, &caller->stages[CALL_FREE]);
	if (likely(call->result == 0))
		return 0;
	if (call->result != -EREMOTEIO)
		return fail(call->result, "%s",
			    caller->delivered_copy ? (char *)caller->delivered_copy
						   : "out of memory");
	if (!reply->size)
		return fail(call->result, "the handler failed with %d", reply->status);
	return fail(call->result, "%.*s", (int)reply->size, (const char *)reply->data);
}
