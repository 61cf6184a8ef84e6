/* What `lock` and `elect` do while they hold: run a command, or wait for a signal. */
#ifndef BUSCTL_TENURE_H
#define BUSCTL_TENURE_H

#include <shmbus.h>

struct tenure {
	/* One of the two is set. */
	struct shmbus_lock *lock;
	struct shmbus_election *election;
	struct shmbus_grant grant;
};

/* Each returns an exit status, and leaves the release to the caller. */
int tenure_await_signal(const struct tenure *tenure);
int tenure_run(const struct tenure *tenure, char **command);

/* Become the command. Returns only if that fails. */
int tenure_exec(const struct tenure *tenure, char **command);

#endif
