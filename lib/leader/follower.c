/* A leader's changes as events. The handle's seat is summoned by announcements and by thefts. */
#include "leader/announcement.h"
#include "leader/election.h"

#include <stdlib.h>
#include <string.h>

static bool differs(const struct shmbus_leader *one, const struct shmbus_leader *other)
{
	return one->token != other->token || one->revision != other->revision;
}

static bool is_due(struct source *source)
{
	struct follower *follower = (struct follower *)source;
	struct shmbus_leader now;

	return announcement_read_entry(follower->election->lock.view, &now) < 0 ||
	       differs(&now, &follower->leader);
}

static int take(struct source *source, struct shmbus_event *event)
{
	struct follower *follower = (struct follower *)source;
	struct shmbus_leader now;
	int rc = announcement_read_entry(follower->election->lock.view, &now);

	if (rc < 0 || !differs(&now, &follower->leader))
		return rc < 0 ? rc : -EAGAIN;
	memcpy(&follower->leader, &now, offsetof(struct shmbus_leader, value) + now.size + 1);
	source_heed(source, now.client);
	event->type = now.token ? SHMBUS_EVENT_LEADER_CHANGED : SHMBUS_EVENT_LEADER_LOST;
	event->election = follower->election;
	event->leader = &follower->leader;
	return 0;
}

static const struct source_kind kind = { .is_due = is_due, .take = take };

static int watch(struct shmbus_election *election, void *context)
{
	if (!election->follower) {
		election->follower = malloc(sizeof(*election->follower));
		if (!election->follower)
			return fail_no_memory();
		/* Not the room for the value, most of which is seldom touched. */
		memset(election->follower, 0, offsetof(struct follower, leader.value) + 1);
		election->follower->source =
			(struct source){ .kind = &kind, .seat = &election->lock.seat->seat };
		election->follower->election = election;
	}
	return source_watch(election->lock.handle.bus, &election->follower->source, context);
}

int shmbus_election_watch(struct shmbus_election *election, void *context)
{
	return HANDLE_CALL(election, 0, watch(election, context));
}
