#include "lock/table.h"

#include "lock/queue.h"

/*
 * An unused entry remembers how its last hold ended. The table grows to these sizes sooner than
 * forget a release, or a death.
 */
#define KEEP_RELEASES 1024
#define KEEP_DEATHS 65536

#define SIGNALS 256

struct lock_root {
	struct name_table names;
	word32 signals[SIGNALS];
};
static_assert(sizeof(struct lock_root) <= AREA_SIZE, "the root must fit its area");

static word *token_floor(struct client *self)
{
	return &segment_header(&self->segment)->token_floor;
}

/* A request left in a seat would otherwise pass for its next owner's. */
static bool seat_is_clear(struct client *self, void *entry, struct seat *seat)
{
	struct lock_view lock = { self, entry };
	const word *status = &((struct lock_seat *)seat)->status;
	struct lock_state state;

	/* No seat would ever be clear. The taker finds the damage when it reads the lock itself. */
	if (lock_read(lock, &state) < 0)
		return true;
	if (lock_is_active(lock, state, load(status)) &&
	    (queue_settle(lock) < 0 || lock_read(lock, &state) < 0))
		return false;
	return !lock_is_active(lock, state, load(status));
}

static int retire(struct client *self, void *entry, uint32_t table_size)
{
	struct lock_view lock = { self, entry };
	struct lock_state state;
	int rc = queue_settle(lock);

	if (rc < 0)
		return rc;
	state = lock_peek(lock);
	if ((state.previous != SHMBUS_PREVIOUS_NONE && table_size < KEEP_RELEASES) ||
	    (state.previous == SHMBUS_PREVIOUS_DIED && table_size < KEEP_DEATHS))
		return -EAGAIN;
	/* Before the name can go, and so before it can come back in another entry. */
	raise_to(token_floor(self), state.stamp);
	return 0;
}

static int renew(struct client *self, void *entry)
{
	struct lock_view lock = { self, entry };
	struct lock_state now, next;
	int rc;

	do {
		rc = lock_read(lock, &now);
		next = lock_change(lock, now, NULL, LOCK_IDLE);
		next.previous = SHMBUS_PREVIOUS_NONE;
	} while (rc == 0 && now.previous != SHMBUS_PREVIOUS_NONE && !lock_commit(lock, now, next));
	return rc;
}

const struct name_kind lock_kind = {
	.area = AREA_LOCKS,
	.shape = { .record_size = sizeof(struct lock_entry),
		   .first_shift = 5,
		   .limit = 1u << 20,
		   .noun = "lock names" },
	.seat_size = sizeof(struct lock_seat),
	.seat_is_clear = seat_is_clear,
	.retire = retire,
	.renew = renew,
};

static int raise_stamp(struct lock_view lock, uint64_t floor)
{
	struct lock_state now, next;
	int rc;

	do {
		rc = lock_read(lock, &now);
		next = lock_change(lock, now, NULL, LOCK_IDLE);
		next.stamp = floor;
	} while (rc == 0 && now.stamp < floor && !lock_commit(lock, now, next));
	return rc;
}

int lock_table_open(struct client *self, const char *name, struct name_place *place)
{
	int rc = name_open(self, &lock_kind, name, place);

	if (rc < 0)
		return rc;
	rc = raise_stamp((struct lock_view){ self, place->entry }, load(token_floor(self)));
	if (rc < 0)
		seat_leave(place->seat);
	return rc;
}

word32 *lock_table_signal(struct client *self, uint32_t name_hash)
{
	struct lock_root *root = segment_area(&self->segment, AREA_LOCKS);

	return &root->signals[name_hash % SIGNALS];
}
