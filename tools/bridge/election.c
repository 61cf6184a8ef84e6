#include "election.h"

#include "cli.h"
#include "names.h"
#include "stop.h"

#include <errno.h>

struct claim {
	/* NULL for the set. */
	const char *channel;
	char *lock_name;
	struct shmbus_lock *lock;
	/* NULL until it is granted. */
	struct relay *relay;
};

struct election {
	struct shmbus *bus;
	const struct bridge_options *options;
	/* The set's, and then the channels'. */
	GPtrArray *claims;
	/* The relays that the link has yet to get. */
	GPtrArray *won;
};

struct election *election_new(struct shmbus *bus, const struct bridge_options *options)
{
	struct election *election = g_new(struct election, 1);

	*election = (struct election){ bus, options, g_ptr_array_new(), g_ptr_array_new() };
	return election;
}

static int stake(struct election *election, const char *channel, char *lock_name)
{
	struct claim *claim = g_new(struct claim, 1);
	int rc;

	*claim = (struct claim){ .channel = channel, .lock_name = lock_name };
	g_ptr_array_add(election->claims, claim);
	rc = shmbus_lock_open(election->bus, lock_name, &claim->lock);
	if (rc == 0)
		rc = shmbus_lock_request(claim->lock, SHMBUS_EXCLUSIVE, 0, claim);
	if (rc != -EAGAIN)
		return rc;
	rc = shmbus_lock_request(claim->lock, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, claim);
	if (rc == 0 && channel)
		complain(EX_OK, "standing by for \"%s\", which another bridge has", channel);
	else if (rc == 0)
		fputs("standing by\n", stderr);
	return rc;
}

static int win(struct election *election, struct claim *claim, const struct shmbus_grant *grant)
{
	const GPtrArray *channels = election->options->channels;
	int rc = 0;

	if (claim->channel) {
		rc = relay_open(election->bus, claim->channel, election->options->subject_prefix,
				grant, &claim->relay);
		if (rc == 0)
			g_ptr_array_add(election->won, claim->relay);
		return rc;
	}
	for (guint i = 0; i < channels->len && rc == 0; i++)
		rc = stake(election, channels->pdata[i], lock_name_of_channel(channels->pdata[i]));
	return rc;
}

static int handle(struct election *election, const struct shmbus_event *event)
{
	struct claim *claim = event->context;

	switch (event->type) {
	case SHMBUS_EVENT_GRANTED:
		return win(election, claim, &event->grant);
	case SHMBUS_EVENT_REFUSED:
		return event->error;
	case SHMBUS_EVENT_STOLEN:
		return shmbus_fail(-ENOLCK, "the lock \"%s\" was stolen", claim->lock_name);
	default:
		return 0;
	}
}

int election_run(struct election *election, struct link *link)
{
	int rc = stake(election, NULL, lock_name_of_set(election->options->channels));

	while (rc == 0 && !stop_is_requested()) {
		struct shmbus_event event;

		/* Channels that are won together go live together. */
		rc = shmbus_next_event(election->bus, &event,
				       election->won->len ? 0 : SHMBUS_FOREVER);
		if (rc == 0) {
			rc = handle(election, &event);
		} else if (rc == -EAGAIN) {
			link_add(link, election->won);
			rc = 0;
		}
	}
	return rc == -ECANCELED ? EX_OK : conclude(rc);
}

void election_free(struct election *election)
{
	/* The set's lock goes last, so that its next holder finds every channel free. */
	for (guint i = election->claims->len; i--;) {
		struct claim *claim = election->claims->pdata[i];

		g_clear_pointer(&claim->relay, relay_close);
		shmbus_lock_close(claim->lock);
		g_free(claim->lock_name);
		g_free(claim);
	}
	g_ptr_array_unref(election->claims);
	g_ptr_array_unref(election->won);
	g_free(election);
}
