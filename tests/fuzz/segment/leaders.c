#include "feature.h"

static const char *const names[ROLES] = { "dead leader", "led", "led" };

static void populate(struct shmbus *bus, enum role role)
{
	struct shmbus_election *election;

	require(shmbus_election_open(bus, names[role], &election) == 0);
	if (role == ROLE_SECOND_LIVING)
		require(shmbus_election_watch(election, NULL) == 0 &&
			shmbus_election_request(election, SHMBUS_FOREVER, NULL) == 0);
	else
		require(shmbus_campaign(election, 0, NULL) == 0 &&
			shmbus_announce(election, "port 80", 7) == 0);
}

static void look(struct shmbus *bus)
{
	for (enum role role = ROLE_DEAD; role <= ROLE_FIRST_LIVING; role++) {
		struct shmbus_leader leader = {};

		if (succeeds(shmbus_leader_get(bus, names[role], &leader)))
			require(leader.size <= SHMBUS_VALUE_MAX && !leader.value[leader.size]);
		succeeds(shmbus_leader_watch(bus, names[role], &leader, BRIEFLY));
	}
}

/* Ends the term as soon as it has been announced. */
static int start(void *election, const struct shmbus_grant *)
{
	shmbus_election_cancel(election);
	return 0;
}

static void use_election(struct shmbus *bus, const char *name)
{
	struct shmbus_leader_callbacks callbacks = { .size = sizeof(callbacks), .start = start };
	struct shmbus_election *election = NULL;

	succeeds(shmbus_election_open(bus, name, &election));
	succeeds(shmbus_election_watch(election, NULL));
	succeeds(shmbus_campaign(election, BRIEFLY, NULL));
	succeeds(shmbus_announce(election, "port 81", 7));
	succeeds(shmbus_election_hold(election, 1));
	take_events(bus);
	succeeds(shmbus_resign(election, NULL, NULL));
	callbacks.context = election;
	succeeds(shmbus_lead(election, &callbacks, 0));
	succeeds(shmbus_election_request(election, BRIEFLY, NULL));
	take_events(bus);
	shmbus_election_close(election);
}

static void use(struct shmbus *bus)
{
	use_election(bus, names[ROLE_DEAD]);
	use_election(bus, names[ROLE_FIRST_LIVING]);
}

const struct feature leader_feature = { populate, look, use };
