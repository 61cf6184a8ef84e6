/* A leader's changes as events. The handle's seat is summoned by announcements and by thefts. */
#include "leader/announcement.h"
#include "leader/election.h"
#include "loop/loop.h"

#include <stdlib.h>
#include <string.h>

static bool is_news(const struct follower *follower, const struct shmbus_leader *now)
{
	return now->token != follower->token || now->revision != follower->revision;
}

static bool is_due(struct source *source)
{
	struct follower *follower = (struct follower *)source;
	struct shmbus_leader now;

	return announcement_read_entry(follower->election->lock.view, &now) < 0 ||
	       is_news(follower, &now);
}

static int take(struct source *source, struct shmbus_event *event)
{
	struct follower *follower = (struct follower *)source;
	struct shmbus_leader now;
	int rc = announcement_read_entry(follower->election->lock.view, &now);

	if (rc < 0 || !is_news(follower, &now))
		return rc < 0 ? rc : -EAGAIN;
	follower->token = now.token;
	follower->revision = now.revision;
	memcpy(&source->loop->leader, &now, offsetof(struct shmbus_leader, value) + now.size + 1);
	source_heed(source, now.client);
	event->type = now.token ? SHMBUS_EVENT_LEADER_CHANGED : SHMBUS_EVENT_LEADER_LOST;
	event->election = follower->election;
	event->leader = &source->loop->leader;
	return 0;
}

static const struct source_kind kind = { .is_due = is_due, .take = take };

static int watch(struct shmbus_election *election, void *context)
{
	if (!election->follower) {
		election->follower = malloc(sizeof(*election->follower));
		if (!election->follower)
			return fail_no_memory();
		*election->follower =
			(struct follower){ .source = { .kind = &kind,
						       .seat = &election->lock.seat->seat },
					   .election = election };
	}
	return source_watch(election->lock.handle.bus, &election->follower->source, context);
}

int shmbus_election_watch(struct shmbus_election *election, void *context)
{
	return HANDLE_CALL(election, 0, watch(election, context));
}
