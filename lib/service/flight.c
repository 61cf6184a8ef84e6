#include "service/flight.h"

#include "channel/pressure.h"
#include "channel/watch.h"
#include "leader/announcement.h"

#include <string.h>

/* A full mailbox is tried when a call or a reply finds room there, and at growing intervals. */
#define ROOM_POLL_MIN (50 * MICROSECOND)
#define ROOM_POLL_MAX (10 * MILLISECOND)
/* A look at the timers visits every call, so looks are this far apart for each call. */
#define TIMER_SLACK_PER_CALL 200

static bool rests_for_retry(struct shmbus_caller *caller, struct call *call)
{
	int64_t until = time_after(clock_now(), call->backoff);

	if (call->header.attempt == call->attempts_max || until >= call->deadline)
		return false;
	call->header.attempt++;
	call->backoff *= 2;
	call->rests_until = until;
	caller->timers_due = MIN(caller->timers_due, until);
	call_move(caller, call, CALL_RESTING);
	return true;
}

int flight_read_reply(struct shmbus_caller *caller)
{
	struct shmbus_message message;
	struct reply_header header;
	struct call *call;
	int rc;

	call_keep_reply(caller);
	rc = channel_take(&caller->replies->source, &message);
	if (rc == -EOVERFLOW || (rc == 0 && message.size < sizeof(header)))
		return fail_damaged("a reply is not whole");
	if (rc < 0)
		return rc;
	memcpy(&header, message.data, sizeof(header));
	call = header.slot < caller->call_count ? caller->calls[header.slot] : NULL;
	if (!call || call->stage != CALL_SENT || call->header.serial != header.serial) {
		if (header.token != load(&caller->token))
			fetch_add(&caller->member.entry->stale_replies, 1);
		return 0;
	}
	if (header.status == -EAGAIN && rests_for_retry(caller, call))
		return 0;
	call->reply = (struct shmbus_reply){ .data = (const char *)message.data + sizeof(header),
					     .size = message.size - sizeof(header),
					     .status = header.status,
					     .may_have_run = call->reply.may_have_run ||
							     header.status != -EAGAIN,
					     .token = header.token,
					     .leader = message.sender,
					     .format = header.format };
	call_finish(caller, call);
	return 0;
}

/* A reply that is there must not be taken for a missing one. */
static void read_all_replies(struct shmbus_caller *caller)
{
	while (flight_read_reply(caller) == 0)
		;
}

static void fail_unsent(struct shmbus_caller *caller, int error)
{
	for (struct call *call; (call = caller_first(caller, CALL_UNSENT));)
		call_fail(caller, call, error);
}

static void part_from_leader(struct shmbus_caller *caller)
{
	struct service_entry *entry = caller->member.entry;
	struct cds_list_head *sent = &caller->stages[CALL_SENT];
	char who[CLIENT_DESCRIPTION_MAX];
	struct call *call, *next;

	read_all_replies(caller);
	cds_list_for_each_entry_safe(call, next, sent, link) {
		call->stage = CALL_UNSENT;
		if (call_take_back(call) || call->may_repeat) {
			fetch_add(&entry->resends, 1);
			continue;
		}
		fetch_add(&entry->unknown_outcomes, 1);
		call_fail(caller, call,
			  fail(-ECONNRESET,
			       "leader changed, outcome unknown: %s had begun the call",
			       client_describe(caller->member.self, load(&caller->leader), who)));
	}
	/* Ahead of those that were never sent. */
	cds_list_splice(sent, &caller->stages[CALL_UNSENT]);
	CDS_INIT_LIST_HEAD(sent);
	shmbus_channel_close(caller->requests);
	caller->requests = NULL;
	caller->room_due = caller->room_poll = 0;
	store(&caller->token, 0);
	store(&caller->leader, 0);
}

/* It ends by seeing the same leader again, which shows that the mailbox joined was that one's. */
static int follow_leader(struct shmbus_caller *caller)
{
	for (;;) {
		struct shmbus_leader leader;
		struct pair_value mailbox;
		int rc;

		store32(&caller->signal, load32(caller->lock.signal));
		rc = announcement_read_entry(caller->lock.view, &leader);
		mailbox = pair_load(&caller->member.entry->mailbox);
		/* One may lead the name and not serve it. */
		if (leader.token != mailbox.version)
			leader.token = 0;
		if (leader.token == load(&caller->token))
			return rc;
		part_from_leader(caller);
		if (!leader.token)
			continue;
		rc = mailbox_join(caller->lock.handle.bus, (uint32_t)mailbox.value,
				  &caller->requests);
		if (rc < 0)
			return rc;
		store(&caller->leader, leader.client);
		store(&caller->token, leader.token);
	}
}

bool flight_leader_stands(struct shmbus_caller *caller)
{
	uint64_t token = load(&caller->token);

	return load32(caller->lock.signal) == load32(&caller->signal) &&
	       (!token || (!lock_was_stolen(caller->lock.view, token) &&
			   client_is_alive(caller->member.self, load(&caller->leader))));
}

static void run_timers(struct shmbus_caller *caller, int64_t now)
{
	int64_t due = SHMBUS_FOREVER, slack = 0;
	struct call *call, *next;

	read_all_replies(caller);
	for (enum stage stage = CALL_UNSENT; stage <= CALL_RESTING; stage++) {
		cds_list_for_each_entry_safe(call, next, &caller->stages[stage], link) {
			if (call->deadline <= now) {
				call_withdraw(call);
				call_fail(caller, call, caller_explain_timeout(caller, call));
				continue;
			}
			if (stage == CALL_RESTING && call->rests_until <= now)
				call_move(caller, call, CALL_UNSENT);
			due = MIN(due,
				  call->stage == CALL_RESTING ? call->rests_until : call->deadline);
			slack += TIMER_SLACK_PER_CALL;
		}
	}
	caller->timers_due = MAX(due, now + slack);
}

static void send_unsent(struct shmbus_caller *caller, int64_t now)
{
	for (struct call *call; (call = caller_first(caller, CALL_UNSENT));) {
		struct shmbus_payload parts[] = { { &call->header, sizeof(call->header) },
						  call->key,
						  call->body };
		int rc;

		call->header.serial++;
		rc = mailbox_post(caller->requests, parts, CAA_ARRAY_SIZE(parts));
		if (likely(rc == 0)) {
			caller->room_due = caller->room_poll = 0;
			call_move(caller, call, CALL_SENT);
			continue;
		}
		call->header.serial--;
		if (rc == -EAGAIN) {
			caller->room_poll =
				MIN(MAX(2 * caller->room_poll, ROOM_POLL_MIN), ROOM_POLL_MAX);
			caller->room_due = now + caller->room_poll;
			return;
		}
		call_fail(caller, call, rc);
	}
}

void flight_advance(struct shmbus_caller *caller, int64_t now)
{
	/* With no leader it always looks, in case one halted between announcing and signalling. */
	if (unlikely(!flight_leader_stands(caller) || !caller->requests)) {
		int rc = follow_leader(caller);

		if (rc < 0)
			fail_unsent(caller, rc);
	}
	if (unlikely(now >= caller->timers_due))
		run_timers(caller, now);
	if (likely(caller->requests) &&
	    (likely(now >= caller->room_due) || pressure_has_eased(caller->requests)))
		send_unsent(caller, now);
}

void flight_launch(struct shmbus_caller *caller, struct call *call, int64_t now)
{
	flight_advance(caller, now);
	if (unlikely(call->header.ticket && call->stage == CALL_UNSENT))
		fetch_add(&caller->member.entry->withheld, 1);
}

int64_t flight_next_due(struct shmbus_caller *caller)
{
	bool awaits_room = caller->requests && caller_first(caller, CALL_UNSENT);

	return awaits_room ? MIN(caller->timers_due, caller->room_due) : caller->timers_due;
}
