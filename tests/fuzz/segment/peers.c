#include "feature.h"

static const char letter[100] = "to one client";

static void populate(struct shmbus *bus, enum role role)
{
	require(shmbus_peer_watch(bus, NULL) == 0);
	require(shmbus_send(bus, shmbus_client_id(bus), letter, sizeof(letter), 0) == 0);
	if (role == ROLE_SECOND_LIVING)
		require(shmbus_send(bus, seed_client(ROLE_FIRST_LIVING), "hi", 2, 0) == 0);
}

static void touch_peer(void *, const struct shmbus_peer *peer)
{
	require(strlen(peer->label) <= SHMBUS_LABEL_MAX);
}

static void look(struct shmbus *bus)
{
	succeeds(shmbus_peers(bus, touch_peer, NULL));
}

static void use(struct shmbus *bus)
{
	struct shmbus_channel *own = NULL;

	succeeds(shmbus_extend_to_children(bus));
	succeeds(shmbus_event_fd(bus));
	succeeds(shmbus_peer_watch(bus, NULL));
	for (enum role role = 0; role < ROLES; role++)
		succeeds(shmbus_send(bus, seed_client(role), letter, sizeof(letter), BRIEFLY));
	succeeds(shmbus_peer_open(bus, shmbus_client_id(bus), &own));
	succeeds(shmbus_post(own, letter, sizeof(letter), BRIEFLY));
	succeeds(shmbus_post(own, "hi", 2, 0));
	shmbus_event_cancel(bus);
	take_events(bus);
	take_events(bus);
	shmbus_channel_close(own);
}

const struct feature peer_feature = { populate, look, use };
