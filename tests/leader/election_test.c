/* The steps of a term, and what followers see of them. */
#include "test.h"

SUITE(election);

static struct shmbus *follower;
static char steps[16];

/* What a follower sees now: the leader's value, or "none". */
static const char *seen(void)
{
	static struct shmbus_leader leader;
	int rc = shmbus_leader_get(follower, "db", &leader);

	must(rc == (leader.token ? 0 : -ESRCH));
	return rc == 0 ? leader.value : "none";
}

static void note_stop(void *)
{
	must(strcmp(seen(), "none") == 0);
	g_strlcat(steps, "stop:", sizeof(steps));
	g_strlcat(steps, lock_picture(follower, "db"), sizeof(steps));
}

TEST(election, a_leader_is_seen_from_its_announcement_to_its_resignation)
{
	struct shmbus *bus = open_bus();
	struct shmbus_election *election = open_election(bus, "db");
	g_autofree char *longest = g_strnfill(SHMBUS_VALUE_MAX, 'v');
	struct shmbus_leader leader;
	struct shmbus_grant grant;

	follower = inspect_bus();
	must_fail(shmbus_announce(election, "early", 5), EPERM, "does not hold");
	must_succeed(shmbus_campaign(election, 0, &grant));
	must_fail(shmbus_campaign(open_election(bus, "db"), 0, NULL), EAGAIN, "held");
	cr_assert_str_eq(seen(), "none");
	must_succeed(shmbus_announce(election, "port 80", 7));
	must_succeed(shmbus_leader_get(follower, "db", &leader));
	cr_assert(leader.token == grant.token && leader.pid == getpid() && leader.size == 7);
	cr_assert_eq(leader.client, shmbus_client_id(bus));
	must_fail(shmbus_announce(election, longest, SHMBUS_VALUE_MAX + 1), EMSGSIZE, "4096");
	cr_assert_str_eq(seen(), "port 80");
	must_succeed(shmbus_announce(election, longest, SHMBUS_VALUE_MAX));
	cr_assert_str_eq(seen(), longest);
	must_succeed(shmbus_resign(election, note_stop, NULL));
	cr_assert_str_eq(steps, "stop:X");
	must_succeed(shmbus_campaign(election, 0, &grant));
	cr_assert_str_eq(seen(), "none");
}

static void lead_in_steps(void *)
{
	struct shmbus_election *election = open_election(open_bus(), "db");

	must_succeed(shmbus_campaign(election, PATIENCE, NULL));
	await_cue();
	must_succeed(shmbus_announce(election, "first", 5));
	await_cue();
	must_succeed(shmbus_announce(election, "second", 6));
	stay();
}

TEST(election, a_watcher_sees_each_change_and_the_death)
{
	struct shmbus *bus = open_bus();
	struct child *child = spawn(lead_in_steps, NULL);
	struct shmbus_leader leader = {};

	tell(child);
	must_succeed(shmbus_leader_watch(bus, "db", &leader, PATIENCE));
	cr_assert_str_eq(leader.value, "first");
	must_fail(shmbus_leader_watch(bus, "db", &leader, 0), EAGAIN, "not changed");
	tell(child);
	must_succeed(shmbus_leader_watch(bus, "db", &leader, PATIENCE));
	cr_assert_str_eq(leader.value, "second");
	must_succeed(kill(child->pid, SIGKILL));
	must_succeed(shmbus_leader_watch(bus, "db", &leader, PATIENCE));
	cr_assert_eq(leader.token, 0);
}

struct term {
	struct shmbus_election *election;
	struct shmbus_leader_callbacks callbacks;
	int start_result;
	GThread *thread;
};

static int note_start(void *context, const struct shmbus_grant *grant)
{
	struct term *term = context;

	must(grant->token && strcmp(seen(), "none") == 0);
	g_strlcpy(steps, "start ", sizeof(steps));
	term->callbacks.value = "ready";
	term->callbacks.value_size = 5;
	return term->start_result;
}

static void *serve(void *context)
{
	struct term *term = context;

	term->callbacks = (struct shmbus_leader_callbacks){ .size = sizeof(term->callbacks),
							    .start = note_start,
							    .stop = note_stop,
							    .context = term };
	return GINT_TO_POINTER(shmbus_lead(term->election, &term->callbacks, PATIENCE));
}

static void begin_term(struct term *term, struct shmbus *bus)
{
	struct shmbus_leader leader = {};

	follower = open_bus();
	term->election = open_election(bus, "db");
	term->thread = g_thread_new(NULL, serve, term);
	must_succeed(shmbus_leader_watch(follower, "db", &leader, PATIENCE));
	cr_assert_str_eq(leader.value, "ready");
}

static int end_of(struct term *term)
{
	return GPOINTER_TO_INT(g_thread_join(term->thread));
}

TEST(election, lead_starts_announces_retracts_stops_and_releases_last)
{
	struct term term = {};

	begin_term(&term, open_bus());
	shmbus_election_cancel(term.election);
	cr_assert_eq(end_of(&term), 0);
	cr_assert_str_eq(steps, "start stop:X");
	cr_assert_str_eq(lock_picture(follower, "db"), "");
}

TEST(election, lead_stops_before_a_closing_bus_releases)
{
	struct shmbus *bus = disown(open_bus());
	struct term term = {};

	begin_term(&term, bus);
	shmbus_close(bus);
	cr_assert_str_eq(steps, "start stop:X");
	cr_assert_eq(end_of(&term), -ESHUTDOWN);
}

TEST(election, lead_stops_when_robbed)
{
	struct term term = {};

	begin_term(&term, open_bus());
	acquire(open_lock(follower, "db"), SHMBUS_EXCLUSIVE | SHMBUS_STEAL);
	cr_assert_eq(end_of(&term), -ENOLCK);
	cr_assert_str_eq(steps, "start stop:X");
	cr_assert_str_eq(lock_picture(follower, "db"), "X");
}

TEST(election, a_failed_start_gives_the_term_up_unannounced)
{
	struct term term = { .election = open_election(open_bus(), "db"), .start_result = -EIO };

	follower = open_bus();
	must_fail(GPOINTER_TO_INT(serve(&term)), EIO, "start callback");
	cr_assert_str_eq(steps, "start ");
	cr_assert_str_eq(lock_picture(follower, "db"), "");
}
