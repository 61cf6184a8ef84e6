#include "lock/request.h"

#include "lock/wait.h"

static struct shmbus_lock *lock_of(struct source *source)
{
	return caa_container_of(source, struct shmbus_lock, request.source);
}

static void complete(struct shmbus_lock *lock, int stage, uint32_t ticket)
{
	struct request *request = &lock->request;

	request->stage = stage;
	source_heed(&request->source, 0);
	source_set_deadline(&request->source, 0);
	source_complete(&request->source, ticket);
}

static uint32_t next_ticket(struct shmbus_lock *lock)
{
	return doorbell_ticket(&lock->view.self->slot->doorbell);
}

/* Leave the queue, or hand on a grant that nobody has used. */
static void withdraw(struct shmbus_lock *lock)
{
	if (lock->request.stage == REQUEST_PENDING)
		wait_withdraw(lock, lock->request.status);
	else if (lock->request.stage == REQUEST_GRANTED)
		wait_hand_on(lock, lock->request.grant);
}

static void refuse(struct shmbus_lock *lock, int error)
{
	withdraw(lock);
	lock->request.error = error;
	complete(lock, REQUEST_REFUSED, next_ticket(lock));
}

static bool has_expired(const struct request *request)
{
	return request->source.deadline && clock_now() >= request->source.deadline;
}

static bool is_due(struct source *source)
{
	struct shmbus_lock *lock = lock_of(source);
	struct request *request = &lock->request;

	switch (request->stage) {
	case REQUEST_PENDING:
		return handle_is_cancelled(&lock->handle) || has_expired(request) ||
		       !wait_is_blocked(lock, request->status, &request->blocker);
	case REQUEST_GRANTED:
		return handle_is_cancelled(&lock->handle);
	case REQUEST_HOLDING:
		return lock_was_stolen(lock->view, request->grant.token);
	default:
		return false;
	}
}

static void advance_pending(struct shmbus_lock *lock)
{
	struct request *request = &lock->request;
	int rc = wait_find_blocker(lock, request->status, &request->blocker);

	if (rc == 0 && load(&lock->seat->status) != request->status) { /* grant:B */
		rc = wait_read_grant(lock, &request->grant);
		if (rc == 0)
			complete(lock, REQUEST_GRANTED, load32(&lock->seat->ticket));
	} else if (rc == 0 && has_expired(request)) {
		rc = -ETIMEDOUT;
	} else {
		source_heed(&request->source, request->blocker.client);
	}
	if (rc < 0)
		refuse(lock, rc);
}

static void advance(struct source *source)
{
	struct shmbus_lock *lock = lock_of(source);

	if (lock->request.stage == REQUEST_HOLDING)
		complete(lock, REQUEST_ROBBED, next_ticket(lock));
	else if (handle_take_cancel(&lock->handle))
		refuse(lock, -ECANCELED);
	else if (lock->request.stage == REQUEST_PENDING)
		advance_pending(lock);
}

/* The error was found on any thread, so its text is made here. */
static int explain(struct shmbus_lock *lock, int error)
{
	if (error == -EUCLEAN)
		return fail_damaged("a lock's queue makes no sense");
	return error == -ECANCELED ? fail_cancelled() : lock_refusal(lock, error);
}

static int take(struct source *source, struct shmbus_event *event)
{
	struct shmbus_lock *lock = lock_of(source);
	struct request *request = &lock->request;

	if (request->stage == REQUEST_GRANTED && handle_take_cancel(&lock->handle)) {
		withdraw(lock);
		request->error = -ECANCELED;
		request->stage = REQUEST_REFUSED;
	}
	if (request->stage == REQUEST_REFUSED) {
		event->type = SHMBUS_EVENT_REFUSED;
		event->error = explain(lock, request->error);
	} else {
		event->type = request->stage == REQUEST_GRANTED ? SHMBUS_EVENT_GRANTED
								: SHMBUS_EVENT_STOLEN;
		event->grant = request->grant;
	}
	if (request->stage == REQUEST_GRANTED)
		lock->token = request->grant.token;
	request->stage = request->stage == REQUEST_GRANTED ? REQUEST_HOLDING : REQUEST_OVER;
	if (request->is_campaign)
		event->election = (struct shmbus_election *)lock;
	else
		event->lock = lock;
	return 0;
}

static const struct source_kind kind = { .is_due = is_due, .take = take, .advance = advance };

int request_make(struct shmbus_lock *lock, unsigned flags, int64_t timeout, void *context,
		 bool is_campaign)
{
	struct request *request = &lock->request;
	struct loop *loop;
	int rc = lock_check_idle(lock, flags);

	if (rc == 0)
		rc = loop_lock_for_source(lock->handle.bus, &loop);
	if (rc != 0)
		return rc;
	/* One that came too late for an earlier request is not meant for this one. */
	handle_take_cancel(&lock->handle);
	*request = (struct request){
		.source = { .kind = &kind, .seat = &lock->seat->seat, .context = context },
		.stage = REQUEST_PENDING,
		.is_campaign = is_campaign
	};
	/* First, so that a sentinel is told of every cancel that can concern the request.
	 * cancel:A (this store, the commit in lock_ask(), then looking for a cancel) pairs with
	 * cancel:B (setting the cancel, then loading `requested`). */
	store32(&lock->requested, true);
	rc = lock_ask(lock, flags, timeout, &request->grant, &request->status);
	if (rc < 0) {
		store32(&lock->requested, false);
	} else {
		request->source.loop = loop;
		if (!request->status)
			complete(lock, REQUEST_GRANTED, next_ticket(lock));
		else if (timeout != SHMBUS_FOREVER)
			source_set_deadline(&request->source, time_after(clock_now(), timeout));
		source_add(loop, &request->source);
	}
	loop_unlock(loop);
	return rc;
}

static bool is_open(const struct request *request)
{
	return request->stage == REQUEST_PENDING || request->stage == REQUEST_GRANTED ||
	       request->stage == REQUEST_REFUSED;
}

bool request_is_open(struct shmbus_lock *lock)
{
	bool open;

	loop_lock(lock->request.source.loop);
	open = is_open(&lock->request);
	loop_unlock(lock->request.source.loop);
	return open;
}

bool request_drop(struct shmbus_lock *lock)
{
	/* From here no other thread touches it. */
	source_remove(&lock->request.source);
	store32(&lock->requested, false);
	handle_take_cancel(&lock->handle);
	withdraw(lock);
	return is_open(&lock->request);
}

int shmbus_lock_request(struct shmbus_lock *lock, unsigned flags, int64_t timeout_ns, void *context)
{
	return HANDLE_CALL(lock, timeout_ns, request_make(lock, flags, timeout_ns, context, false));
}
