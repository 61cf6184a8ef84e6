/* A call that waits for its reply. */
#include "client/interruption.h"
#include "client/sleep.h"
#include "os/spin.h"
#include "service/flight.h"

static bool spin_for_reply(struct shmbus_caller *caller)
{
	struct spin spin = { .span = caller->requests ? channel_spin_span(caller->replies) : 0 };

	while (!channel_has_arrived(caller->replies))
		if (!spin_turn(&spin))
			return false;
	return true;
}

static int sleep_for_news(struct shmbus_caller *caller)
{
	struct deadline unlimited = { .timeout = SHMBUS_FOREVER };
	int rc = handle_may_wait(&caller->lock.handle, &unlimited);
	int64_t began = clock_now();
	struct watch events[2];
	struct sleep sleep;

	if (rc < 0)
		return rc;
	events[0] = bell_arm(&caller->replies->ring.shared->posted);
	events[1] = (struct watch){ caller->lock.signal, load32(&caller->signal) };
	sleep_begin(&sleep, &caller->lock.handle, events, CAA_ARRAY_SIZE(events));
	sleep_add_life(&sleep, load(&caller->leader));
	if (!channel_has_arrived(caller->replies) && flight_leader_stands(caller)) {
		int64_t due = flight_next_due(caller), limit = began + interruption_span();

		sleep_until(&sleep, MIN(due, limit));
	}
	channel_adapt_spin(caller->replies, clock_now() - began);
	return channel_has_arrived(caller->replies) ? 0 : interruption_check();
}

static void await_end(struct shmbus_caller *caller, struct call *call)
{
	for (bool spins = true; call->stage != CALL_DONE;) {
		int rc = 0;

		if (spins ? spin_for_reply(caller) : channel_has_arrived(caller->replies)) {
			rc = flight_read_reply(caller);
			/* An entry that looks filled and gives nothing would be read for ever. */
			if (unlikely(rc == -EAGAIN))
				rc = fail_damaged("a reply is not whole");
		} else {
			spins = false;
			flight_advance(caller, clock_now());
			if (call->stage != CALL_DONE)
				rc = sleep_for_news(caller);
		}
		if (unlikely(rc < 0))
			call_fail(caller, call, rc);
	}
}

static int call_and_wait(struct shmbus_caller *caller, struct shmbus_payload body,
			 const struct shmbus_call_options *options, struct shmbus_reply *reply)
{
	int64_t now = clock_now();
	struct call *call;
	int rc = call_begin(caller, body, options, false, now, &call);

	if (rc < 0)
		return rc;
	flight_launch(caller, call, now);
	await_end(caller, call);
	rc = call_deliver(caller, call);
	if (reply)
		*reply = caller->delivered;
	if (caller->reply_source.loop)
		caller_update_sources(caller);
	return rc;
}

int shmbus_call(struct shmbus_caller *caller, const void *data, size_t size,
		const struct shmbus_call_options *options, struct shmbus_reply *reply)
{
	struct shmbus_payload body = { data, size };

	if (reply)
		*reply = (struct shmbus_reply){};
	return HANDLE_CALL(caller, 0, call_and_wait(caller, body, options, reply));
}
