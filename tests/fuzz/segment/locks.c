#include "feature.h"

static const struct {
	const char *name;
	/* What each client of the seed asks for. */
	unsigned flags[ROLES];
} locks[] = {
	{ "queued", { SHMBUS_EXCLUSIVE, SHMBUS_EXCLUSIVE, SHMBUS_SHARED } },
	{ "shared", { SHMBUS_SHARED, SHMBUS_SHARED, SHMBUS_SHARED } },
	{ "stolen", { SHMBUS_SHARED, SHMBUS_SHARED, SHMBUS_STEAL } },
	{ "orphaned", { SHMBUS_EXCLUSIVE } },
	{ "new", {} },
};

static void populate(struct shmbus *bus, enum role role)
{
	struct shmbus_lock *lock;

	for (size_t i = 0; i < G_N_ELEMENTS(locks); i++)
		if (locks[i].flags[role])
			require(shmbus_lock_open(bus, locks[i].name, &lock) == 0 &&
				shmbus_lock_request(lock, locks[i].flags[role], SHMBUS_FOREVER,
						    NULL) == 0);
}

static void verify_request(void *bus, const struct shmbus_request_info *request)
{
	touch_text(request->name);
	succeeds(shmbus_token_verify(bus, request->name, request->token));
}

static void look(struct shmbus *bus)
{
	succeeds(shmbus_lock_query(bus, verify_request, bus));
}

static int touch_grant(void *, const struct shmbus_grant *grant)
{
	touch_text(shmbus_previous_name(grant->previous));
	return 0;
}

static void use_lock(struct shmbus *bus, const char *name)
{
	struct shmbus_lock *one = NULL, *other = NULL;

	succeeds(shmbus_lock_open(bus, name, &one));
	succeeds(shmbus_lock_open(bus, name, &other));
	if (succeeds(shmbus_lock_acquire(one, SHMBUS_SHARED, BRIEFLY, NULL)))
		succeeds(shmbus_lock_release(one));
	succeeds(shmbus_lock_request(other, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL));
	succeeds(shmbus_with_lock(bus, name, SHMBUS_EXCLUSIVE, 0, touch_grant, NULL));
	succeeds(shmbus_lock_acquire(one, SHMBUS_STEAL, 0, NULL));
	succeeds(shmbus_lock_hold(one, 1));
	succeeds(shmbus_lock_release(one));
	succeeds(shmbus_lock_request(one, SHMBUS_SHARED, SHMBUS_FOREVER, NULL));
	take_events(bus);
	shmbus_lock_cancel(one);
	succeeds(shmbus_lock_release(other));
	shmbus_lock_close(other);
	shmbus_lock_close(one);
}

static void use(struct shmbus *bus)
{
	for (size_t i = 0; i < G_N_ELEMENTS(locks); i++)
		use_lock(bus, locks[i].name);
}

const struct feature lock_feature = { populate, look, use };
