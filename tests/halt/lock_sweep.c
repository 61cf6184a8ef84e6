/* A holder, waiter or leader is halted. Nobody else is stuck, and there are never two holders. */
#include "sweep.h"

SWEEP_SUITE(halted_lock);

#define STEAL (SHMBUS_EXCLUSIVE | SHMBUS_STEAL)
#define VALUE_SIZE 200

enum operation {
	OPEN_AND_ACQUIRE,
	ACQUIRE,
	ACQUIRE_SHARED,
	RETAKE,
	RETAKE_AND_RELEASE,
	TIME_OUT,
	RELEASE,
	TAKE_BY_THEFT,
	CANCEL,
	CANCEL_GRANTED,
	WITHDRAW,
	WITHDRAW_FROM_MIDDLE,
	CAMPAIGN,
	ANNOUNCE,
	RESIGN,
	REAP,
	CLOSE_BUS,
};

static enum operation operation;
static struct shmbus *bus;
/* The test's own handles. NULL where the operation does not call for one. */
static struct shmbus_lock *holder, *first_waiter, *waiter;
static uint64_t highest_token;

static bool victim_holds_first(void)
{
	return operation == RELEASE || operation == ANNOUNCE || operation == RESIGN ||
	       operation == CLOSE_BUS;
}

static bool victim_withdraws(void)
{
	return operation == WITHDRAW || operation == WITHDRAW_FROM_MIDDLE;
}

static bool test_holds_first(void)
{
	return operation == TIME_OUT || operation == TAKE_BY_THEFT || operation == CANCEL ||
	       victim_withdraws();
}

static void note_token(uint64_t token)
{
	must(token > highest_token);
	highest_token = token;
}

static void set_up(void)
{
	bus = open_bus();
	holder = first_waiter = waiter = NULL;
	highest_token = 0;
	if (test_holds_first())
		note_token(acquire(holder = open_lock(bus, "l"), SHMBUS_EXCLUSIVE).token);
	if (operation == WITHDRAW_FROM_MIDDLE)
		must_succeed(shmbus_lock_request(first_waiter = open_lock(bus, "l"), SHMBUS_SHARED,
						 SHMBUS_FOREVER, NULL));
}

static int announce(struct shmbus_election *election, uint64_t number)
{
	uint64_t value[VALUE_SIZE / 8];

	fill_pattern(value, VALUE_SIZE, number);
	return shmbus_announce(election, value, VALUE_SIZE);
}

static int operate(struct shmbus *own, struct shmbus_lock **lock, struct shmbus_election *election,
		   struct shmbus_grant *grant)
{
	struct shmbus_event event;

	switch (operation) {
	case OPEN_AND_ACQUIRE:
		must_succeed(shmbus_lock_open(own, "l", lock));
		return shmbus_lock_acquire(*lock, SHMBUS_EXCLUSIVE, 0, grant);
	case RETAKE_AND_RELEASE:
		return shmbus_lock_acquire(*lock, SHMBUS_SHARED, 0, grant) < 0
			       ? -EAGAIN
			       : shmbus_lock_release(*lock);
	case ACQUIRE:
	case RETAKE:
	case REAP:
		return shmbus_lock_acquire(*lock, SHMBUS_EXCLUSIVE, 0, grant);
	case ACQUIRE_SHARED:
		return shmbus_lock_acquire(*lock, SHMBUS_SHARED, 0, grant);
	case TIME_OUT:
		return shmbus_lock_acquire(*lock, SHMBUS_EXCLUSIVE, 1, grant);
	case TAKE_BY_THEFT:
		return shmbus_lock_acquire(*lock, STEAL, 0, grant);
	case CANCEL:
		shmbus_lock_cancel(*lock);
		return shmbus_lock_acquire(*lock, SHMBUS_EXCLUSIVE, PATIENCE, grant);
	case CANCEL_GRANTED:
		shmbus_lock_cancel(*lock);
		must_succeed(shmbus_next_event(own, &event, PATIENCE));
		return event.error;
	case RELEASE:
	case WITHDRAW:
	case WITHDRAW_FROM_MIDDLE:
		return shmbus_lock_release(*lock);
	case CAMPAIGN:
		return shmbus_campaign(election, 0, grant) < 0 ? -EAGAIN : announce(election, 1);
	case ANNOUNCE:
		return announce(election, 2);
	case RESIGN:
		return shmbus_resign(election, NULL, NULL);
	default:
		shmbus_election_close(election);
		shmbus_close(own);
		return 0;
	}
}

/* Afterwards it says its token if it believes that it holds, and lets go on cue. */
static void victim(void *)
{
	bool leads = operation >= CAMPAIGN && operation != REAP;
	struct shmbus *own = open_bus();
	struct shmbus_election *election = leads ? open_election(own, "l") : NULL;
	struct shmbus_lock *lock =
		leads || operation == OPEN_AND_ACQUIRE ? NULL : open_lock(own, "l");
	struct shmbus_grant grant = {};
	int rc;

	if (victim_holds_first() && leads)
		must(shmbus_campaign(election, 0, &grant) == 0 && announce(election, 1) == 0);
	else if (victim_holds_first())
		grant = acquire(lock, SHMBUS_EXCLUSIVE);
	else if (victim_withdraws() || operation == CANCEL_GRANTED)
		must_succeed(shmbus_lock_request(lock, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL));
	if (operation == RETAKE || operation == RETAKE_AND_RELEASE)
		must(acquire(lock, SHMBUS_EXCLUSIVE).token && shmbus_lock_release(lock) == 0);
	sweep_pause();
	trace_begin();
	rc = operate(own, &lock, election, &grant);
	trace_end();
	must(rc == 0 || rc == -EAGAIN || rc == -ETIMEDOUT || rc == -ENOLCK || rc == -ECANCELED);
	if (operation != CLOSE_BUS)
		rc = leads ? shmbus_election_hold(election, 0) : shmbus_lock_hold(lock, 0);
	say(rc == 0 && operation != CLOSE_BUS ? (int64_t)grant.token : 0);
	await_cue();
	if (operation != CLOSE_BUS)
		close_all();
}

static void before(struct child *)
{
	if (operation == REAP) {
		struct child *dead_holder = spawn_locker("l", SHMBUS_EXCLUSIVE), *dead_waiter;

		note_token(hear_grant(dead_holder).token);
		dead_waiter = spawn_locker("l", SHMBUS_EXCLUSIVE);
		await_picture(bus, "l", "Xx");
		kill_child(dead_waiter);
		kill_child(dead_holder);
	} else if (victim_holds_first() || test_holds_first() || operation == CANCEL_GRANTED) {
		waiter = open_lock(bus, "l");
		must_succeed(shmbus_lock_request(waiter, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL));
	}
}

static void check_sole_holder(bool victim_may_lead)
{
	const char *picture = lock_picture(bus, "l");
	size_t holders = strspn(picture, "XS");
	struct shmbus_leader leader;

	must(holders <= 1 || strspn(picture, "S") == holders);
	if (shmbus_leader_get(bus, "l", &leader) == -ESRCH)
		return;
	must(victim_may_lead && leader.size == VALUE_SIZE);
	must(has_pattern(leader.value, VALUE_SIZE, 1) || has_pattern(leader.value, VALUE_SIZE, 2));
}

/* Come and go under this name, and under enough others to recycle every unused entry. */
static void work(bool victim_may_lead)
{
	struct shmbus *other = open_bus();

	for (int i = 0; i < 80; i++) {
		struct shmbus_lock *lock =
			disown(open_lock(other, i % 20 < 2 ? "l" : (char[]){ 'n', (char)i, 0 }));
		struct shmbus_grant grant;

		if (i % 20 < 2 &&
		    shmbus_lock_acquire(lock, i % 2 ? SHMBUS_SHARED : SHMBUS_EXCLUSIVE, 0,
					&grant) == 0) {
			note_token(grant.token);
			must(operation != REAP || i || !victim_may_lead ||
			     grant.previous == SHMBUS_PREVIOUS_DIED);
			check_sole_holder(false);
		}
		shmbus_lock_close(lock);
	}
	check_sole_holder(victim_may_lead);
}

/* Its grant may have been stolen since, which is all the same to the next in line. */
static void see_waiter_through(void)
{
	struct shmbus_event event = expect_event(bus, SHMBUS_EVENT_GRANTED);

	must(event.lock == waiter);
	highest_token = MAX(highest_token, event.grant.token);
	shmbus_lock_release(waiter);
}

static void judge(enum fate fate)
{
	struct shmbus_lock *thief;
	uint64_t victims_token = 0, thiefs_token = 0;
	struct shmbus_grant grant;
	struct child *child;

	/* This grants to a victim that waits, wherever it was halted. */
	if (first_waiter)
		must_succeed(shmbus_lock_release(first_waiter));
	if (holder && fate != ROBBED)
		shmbus_lock_release(holder);
	work(fate == STOPPED || fate == ROBBED);
	thief = open_lock(bus, "l");
	if (fate == ROBBED) {
		must_succeed(shmbus_lock_acquire(thief, STEAL, 0, &grant));
		note_token(thiefs_token = grant.token);
		check_sole_holder(false);
	}
	child = sweep_resume();
	if (child)
		victims_token = (uint64_t)hear(child);
	check_sole_holder(fate == STOPPED);
	must(!victims_token || shmbus_token_verify(bus, "l", victims_token) == 0);
	must(!victims_token || try_acquire(open_lock(bus, "l"), SHMBUS_EXCLUSIVE) == -EAGAIN);
	if (fate == ROBBED) {
		/* Only a later theft of the victim's own ends the thief's hold. */
		must(!victims_token ||
		     (operation == TAKE_BY_THEFT && victims_token > thiefs_token));
		must(shmbus_lock_release(thief) == (victims_token ? -ENOLCK : 0));
	}
	if (child) {
		tell(child);
		must(await_exit(child) == 0);
	}
	if (waiter)
		see_waiter_through();
	highest_token = MAX(highest_token, victims_token);
	must_succeed(shmbus_lock_acquire(thief, SHMBUS_EXCLUSIVE, 0, &grant));
	note_token(grant.token);
}

#define SWEEP_LOCK(name, what)                                                                     \
	Test(halted_lock, name)                                                                    \
	{                                                                                          \
		operation = what;                                                                  \
		sweep(&(struct scenario){ ROBBED, set_up, victim, before, judge });                \
	}

SWEEP_LOCK(lock_open, OPEN_AND_ACQUIRE)
SWEEP_LOCK(acquire, ACQUIRE)
SWEEP_LOCK(acquire_shared, ACQUIRE_SHARED)
SWEEP_LOCK(retake, RETAKE)
SWEEP_LOCK(retake_and_release, RETAKE_AND_RELEASE)
SWEEP_LOCK(queue_and_time_out, TIME_OUT)
SWEEP_LOCK(release, RELEASE)
SWEEP_LOCK(steal, TAKE_BY_THEFT)
SWEEP_LOCK(cancel, CANCEL)
SWEEP_LOCK(cancel_granted_request, CANCEL_GRANTED)
SWEEP_LOCK(withdraw_request, WITHDRAW)
SWEEP_LOCK(withdraw_from_middle, WITHDRAW_FROM_MIDDLE)
SWEEP_LOCK(campaign, CAMPAIGN)
SWEEP_LOCK(announce, ANNOUNCE)
SWEEP_LOCK(resign, RESIGN)
SWEEP_LOCK(reap, REAP)
SWEEP_LOCK(close_as_leader, CLOSE_BUS)
