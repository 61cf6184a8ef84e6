/* Locks and elections, from many threads of one client. Only they guard the plain fields here. */
#include "scenario.h"

#include <string.h>

#define THREADS 4
#define ROUNDS 400

struct ledger {
	struct shmbus *bus;
	uint64_t entries;
	uint64_t last_token;
};

static int write_entry(void *context, const struct shmbus_grant *grant)
{
	struct ledger *ledger = context;

	must(grant->token > ledger->last_token);
	ledger->last_token = grant->token;
	ledger->entries++;
	return 0;
}

static void read_and_write(void *context, unsigned index)
{
	struct ledger *ledger = context;
	struct shmbus_lock *lock = open_lock(ledger->bus, "ledger");
	struct shmbus_grant grant;

	for (int round = 0; round < ROUNDS; round++) {
		int rc;

		/* Short waits, so that some leave the queue while others are being granted. */
		while ((rc = shmbus_lock_acquire(lock, SHMBUS_SHARED, index * 20 * MICROSECOND + 1,
						 &grant)) == -ETIMEDOUT)
			;
		must(rc == 0 && grant.token > ledger->last_token);
		must_succeed(shmbus_token_verify(ledger->bus, "ledger", grant.token));
		must_succeed(shmbus_lock_release(lock));
		must_succeed(shmbus_with_lock(ledger->bus, "ledger", SHMBUS_EXCLUSIVE, PATIENCE,
					      write_entry, ledger));
	}
	shmbus_lock_close(lock);
}

SCENARIO(locks, what_one_holder_wrote_is_there_for_the_next)
{
	struct ledger ledger = { .bus = bus };

	crew_join(crew_start(THREADS, read_and_write, &ledger));
	must(ledger.entries == THREADS * ROUNDS);
}

static void be_cancelled_then_robbed(void *lock, unsigned)
{
	must(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, PATIENCE, NULL) == -ECANCELED);
	must_succeed(shmbus_lock_acquire(lock, SHMBUS_STEAL, 0, NULL));
	must(shmbus_lock_hold(lock, PATIENCE) == -ENOLCK);
	must(shmbus_lock_release(lock) == -ENOLCK);
}

SCENARIO(locks, cancels_and_thefts_end_waits)
{
	struct shmbus_lock *own = open_lock(bus, "l"), *other = open_lock(bus, "l");

	must_succeed(shmbus_lock_acquire(own, SHMBUS_EXCLUSIVE, 0, NULL));
	for (int round = 0; round < 100; round++) {
		struct crew *crew = crew_start(1, be_cancelled_then_robbed, other);

		if (round % 2)
			crew_await_sleep(crew);
		shmbus_lock_cancel(other);
		must(shmbus_lock_hold(own, PATIENCE) == -ENOLCK);
		must(shmbus_lock_release(own) == -ENOLCK);
		must_succeed(shmbus_lock_acquire(own, SHMBUS_STEAL, 0, NULL));
		crew_join(crew);
	}
	shmbus_lock_close(own);
	shmbus_lock_close(other);
}

#define TERMS 100
#define VALUE_SIZE 256

static void serve_terms(void *context, unsigned)
{
	struct ledger *ledger = context;
	struct shmbus_election *election = open_election(ledger->bus, "leader");
	uint64_t value[VALUE_SIZE / 8];
	struct shmbus_grant grant;

	for (int term = 0; term < TERMS; term++) {
		must_succeed(shmbus_campaign(election, PATIENCE, &grant));
		write_entry(ledger, &grant);
		fill_pattern(value, VALUE_SIZE, grant.token);
		must_succeed(shmbus_announce(election, value, VALUE_SIZE));
		must_succeed(shmbus_resign(election, NULL, NULL));
	}
	shmbus_election_close(election);
}

/* Until a leader announces an empty value. */
static void follow(void *bus, unsigned)
{
	struct shmbus_leader leader = {};
	uint64_t value[VALUE_SIZE / 8], latest = 0;

	for (;;) {
		must_succeed(shmbus_leader_watch(bus, "leader", &leader, PATIENCE));
		if (!leader.token)
			continue;
		must(leader.token > latest);
		latest = leader.token;
		if (!leader.size)
			return;
		memcpy(value, leader.value, VALUE_SIZE);
		must(leader.size == VALUE_SIZE && has_pattern(value, VALUE_SIZE, leader.token));
	}
}

SCENARIO(locks, followers_see_whole_announcements)
{
	struct shmbus_election *last = open_election(bus, "leader");
	struct crew *followers = crew_start(2, follow, bus);
	struct ledger ledger = { .bus = bus };

	crew_join(crew_start(THREADS, serve_terms, &ledger));
	must(ledger.entries == THREADS * TERMS);
	must_succeed(shmbus_campaign(last, 0, NULL));
	must_succeed(shmbus_announce(last, NULL, 0));
	crew_join(followers);
	shmbus_election_close(last);
}
