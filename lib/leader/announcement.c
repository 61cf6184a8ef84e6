#include "leader/announcement.h"

#include "lock/links.h"
#include "lock/table.h"
#include "segment/arena.h"

#include <string.h>

struct version {
	/* Of the hold that it belongs to; 0 for a retraction. */
	word token;
	word size;
	char value[SHMBUS_VALUE_MAX];
};

struct announcement {
	word revision;
	struct version versions[2];
};
ASSERT_SIZE(struct announcement, 8232);

static void summon_followers(struct lock_view lock)
{
	struct seat_walk walk = lock_seats(lock);
	struct seat *seat;

	for_each_seat(seat, walk)
		summon(lock.self, seat);
}

static int publish(struct shmbus_lock *lock, uint64_t token, const void *value, size_t size)
{
	struct announcement *announcement;
	struct version *version;
	uint64_t revision;
	void *space;
	int rc = arena_provide(&lock->view.self->segment, &lock->seat->announcement,
			       sizeof(*announcement), ARENA_BACKED, &space);

	if (rc < 0)
		return rc;
	announcement = space;
	revision = load(&announcement->revision) + 1;
	version = &announcement->versions[revision % 2];
	/* A reader of this copy's last use must see the revision that replaced it. */
	store_fence(); /* rewrite:A */
	store(&version->token, token);
	store(&version->size, size);
	if (size)
		memcpy(version->value, value, size);
	store(&announcement->revision, revision); /* announce:A */
	futex_bump(lock->signal);
	summon_followers(lock->view);
	return 0;
}

int announcement_publish(struct shmbus_lock *lock, const void *value, size_t size)
{
	return publish(lock, lock->token, value, size);
}

void announcement_retract(struct shmbus_lock *lock)
{
	if (load(&lock->seat->announcement))
		publish(lock, 0, NULL, 0);
}

static int copy(struct segment *segment, const word *link, struct shmbus_leader *leader)
{
	struct announcement *announcement = segment_follow(segment, link, sizeof(*announcement));

	if (!announcement)
		return -EUCLEAN;
	do {
		const struct version *version;
		uint64_t size;

		leader->revision = load(&announcement->revision); /* announce:B */
		version = &announcement->versions[leader->revision % 2];
		leader->token = load(&version->token);
		size = load(&version->size);
		if (size > SHMBUS_VALUE_MAX)
			return fail_damaged("a leader's value is too long");
		leader->size = (uint32_t)size;
		copy_unstable(leader->value, version->value, size);
		leader->value[size] = '\0';
		load_fence(); /* rewrite:B */
	} while (load(&announcement->revision) != leader->revision);
	return 0;
}

/* -ESRCH if the seat is not that of a living, announced leader. */
static int read_seat(struct lock_view lock, struct lock_seat *seat, struct shmbus_leader *leader)
{
	uint64_t status = load(&seat->status);
	struct process process;
	int rc;

	if (status_phase(status) != LOCK_HELD || !load(&seat->announcement))
		return -ESRCH;
	leader->client = load(&seat->seat.owner);
	rc = copy(&lock.self->segment, &seat->announcement, leader);
	if (rc < 0)
		return rc;
	if (leader->token != status_stamp(status) ||
	    !client_process(lock.self, leader->client, &process) ||
	    !client_is_alive(lock.self, leader->client) ||
	    !lock_is_active(lock, lock_peek(lock), status) || load(&seat->status) != status)
		return -ESRCH;
	leader->pid = process.pid;
	return 0;
}

static int no_leader(struct shmbus_leader *leader, int rc)
{
	memset(leader, 0, offsetof(struct shmbus_leader, value) + 1);
	return rc == -EUCLEAN ? rc : 0;
}

static bool is_sole_holder(struct lock_view lock, struct lock_state state,
			   const struct lock_seat *seat)
{
	uint64_t status = load(&seat->status);

	return state.holders == 1 && status_phase(status) == LOCK_HELD &&
	       status_stamp(status) <= state.stamp && lock_is_active(lock, state, status);
}

int announcement_read_entry(struct lock_view lock, struct shmbus_leader *leader)
{
	struct seat_walk walk = lock_seats(lock);
	struct lock_state state = lock_peek(lock);
	struct lock_seat *seat = links_guess_holder(lock, state);
	int rc = seat ? read_seat(lock, seat, leader) : -ESRCH;

	/* Nobody else can lead if there is no holder, or if that one is the only one. */
	if (rc == -ESRCH && (!state.holders || (seat && is_sole_holder(lock, state, seat))))
		return no_leader(leader, 0);
	while (rc == -ESRCH && (seat = seat_next(&walk))) {
		rc = read_seat(lock, seat, leader);
		if (lock.self->id && is_sole_holder(lock, state, seat))
			links_note_holder(lock, seat);
	}
	return rc == 0 ? 0 : no_leader(leader, rc == -ESRCH ? walk.error : rc);
}

int announcement_read(struct client *self, const char *name, struct shmbus_leader *leader)
{
	struct name_place place;
	int rc = name_find(self, &lock_kind, name, &place);

	if (rc == 0)
		rc = announcement_read_entry((struct lock_view){ self, place.entry }, leader);
	return rc == 0 && name_is(self, place.entry, name) ? 0 : no_leader(leader, rc);
}
