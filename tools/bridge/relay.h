/* A channel that this bridge has been elected for. Nothing here changes until it is closed. */
#ifndef BRIDGE_RELAY_H
#define BRIDGE_RELAY_H

#include <shmbus.h>

struct relay {
	struct shmbus *bus;
	const char *channel;
	char *subject;
	char *lock_name;
	uint64_t term;
	/* Messages that matter may have gone missing before this bridge began, in both directions.
	 */
	bool begins_with_gap;
	/* One for each direction's thread. */
	struct shmbus_channel *listener;
	struct shmbus_channel *poster;
};

int relay_open(struct shmbus *bus, const char *channel, const char *subject_prefix,
	       const struct shmbus_grant *grant, struct relay **relay);
void relay_close(struct relay *relay);

/* False once its lock is stolen. Whatever it relayed then, a successor might relay too. */
bool relay_is_elected(const struct relay *relay);

/* Other than the bridge itself. */
bool relay_has_listeners(const struct relay *relay);

#endif
