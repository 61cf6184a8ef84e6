/* Opening and closing a caller, and its slots. */
#include "os/timebase.h"
#include "segment/arena.h"
#include "service/flight.h"

#include <stdlib.h>

static int take_next_slot(void *context, void *slot, uint32_t index)
{
	struct call *call = context;

	call->slot = slot;
	return index == call->header.slot ? 0 : -EAGAIN;
}

static int grow_calls(struct shmbus_caller *caller)
{
	uint32_t capacity = 2 * caller->call_capacity + 1;
	struct call **grown = reallocarray(caller->calls, capacity, sizeof(struct call *));

	if (!grown)
		return fail_no_memory();
	caller->calls = grown;
	caller->call_capacity = capacity;
	return 0;
}

int caller_provide_call(struct shmbus_caller *caller)
{
	struct segment *segment = &caller->member.self->segment;
	struct call *call;
	int rc;

	if (likely(!cds_list_empty(&caller->stages[CALL_FREE])))
		return 0;
	if (caller->call_count == SHMBUS_CALLS_MAX)
		return fail(-ENOBUFS, "the handle has reached its limit of %d calls in flight",
			    SHMBUS_CALLS_MAX);
	if (caller->call_count == caller->call_capacity && grow_calls(caller) < 0)
		return -ENOMEM;
	call = calloc(1, sizeof(*call));
	if (!call)
		return fail_no_memory();
	call->header = (struct request_header){
		.caller = load(&caller->member.seat->caller),
		.seat = (uint32_t)(segment_offset(segment, caller->member.seat) / CACHE_LINE),
		.mailbox = caller->replies->ring.number,
		.slot = caller->call_count
	};
	rc = pool_claim(segment, caller->slots, &slot_shape, take_next_slot, call);
	if (rc < 0) {
		free(call);
		return rc;
	}
	/* This takes back whatever the seat's last owner had sent. */
	call->header.serial = fetch_add(&call->slot->claim, 1) + 1;
	caller->calls[caller->call_count++] = call;
	cds_list_add(&call->link, &caller->stages[CALL_FREE]);
	return 0;
}

static bool detach(struct handle *handle, bool closing)
{
	struct shmbus_caller *caller = (struct shmbus_caller *)handle;

	source_remove(&caller->reply_source);
	source_remove(&caller->leader_source);
	for (uint32_t i = 0; i < caller->call_count; i++)
		call_withdraw(caller->calls[i]);
	if (caller->member.seat) {
		store(&caller->member.seat->caller, 0);
		futex_bump(&caller->member.entry->chores);
	}
	membership_end(&caller->member);
	return lock_detach(handle, closing);
}

static int clear_ticket(void *, void *slot, uint32_t)
{
	store(&((struct call_slot *)slot)->ticket, 0);
	return 0;
}

static int join(struct shmbus_caller *caller, const char *name)
{
	struct client *self = caller->lock.view.self;
	void *slots = NULL;
	int rc = membership_begin(&caller->member, self, name);

	if (rc == 0)
		rc = arena_provide(&self->segment, &caller->member.seat->slots, sizeof(struct pool),
				   ARENA_BACKED, &slots);
	if (rc == 0)
		rc = pool_visit(&self->segment, slots, &slot_shape, clear_ticket, NULL);
	if (rc == 0)
		rc = mailbox_make(caller->lock.handle.bus, &caller->replies);
	if (rc < 0)
		return rc;
	/* While it is there, a leader trusts that the mailbox has not become another's. */
	handle_renew(&caller->lock.handle);
	caller->slots = slots;
	/* Anything but its present value, so that the first call looks for the leader. */
	store32(&caller->signal, load32(caller->lock.signal) - 1);
	store(&caller->member.seat->caller, fetch_add(&caller->member.entry->callers, 1) + 1);
	membership_set_role(&caller->member, ROLE_CALLER);
	return 0;
}

int shmbus_caller_open(struct shmbus *bus, const char *name, struct shmbus_caller **opened)
{
	struct shmbus_caller *caller;
	struct shmbus_lock *lock;
	int rc;

	if (!opened)
		return fail_null("the place for the caller");
	*opened = NULL;
	rc = lock_open(bus, name, sizeof(*caller), detach, &lock);
	if (rc < 0)
		return rc;
	caller = (struct shmbus_caller *)lock;
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		CDS_INIT_LIST_HEAD(&caller->stages[stage]);
	caller->clock_offset = timebase_offset();
	caller->timers_due = SHMBUS_FOREVER;
	rc = HANDLE_CALL(caller, 0, join(caller, name));
	if (rc < 0)
		shmbus_caller_close(caller);
	else
		*opened = caller;
	return rc;
}

void shmbus_caller_close(struct shmbus_caller *caller)
{
	if (!caller)
		return;
	/* Before its mailbox can become another's. */
	handle_close(&caller->lock.handle);
	shmbus_channel_close(caller->requests);
	shmbus_channel_close(caller->replies);
	for (uint32_t i = 0; i < caller->call_count; i++) {
		free(caller->calls[i]->owned);
		free(caller->calls[i]);
	}
	free(caller->calls);
	free(caller->delivered_copy);
	free(caller);
}

void shmbus_caller_cancel(struct shmbus_caller *caller)
{
	handle_cancel((struct handle *)caller);
}
