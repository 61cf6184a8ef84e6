#include "lock/queue.h"

#include "lock/links.h"
#include "os/error.h"
#include "segment/hash.h"

/* Commit and apply. -EAGAIN if another change came first. */
static int enact(struct lock_view lock, struct lock_state now, struct lock_state next)
{
	return lock_commit(lock, now, next) ? lock_apply(lock, next) : -EAGAIN;
}

static int fail_too_new(void)
{
	return fail_damaged("a lock request is newer than its lock");
}

static int try_end(struct lock_view lock, struct lock_seat *seat, uint64_t status,
		   enum shmbus_previous how)
{
	struct lock_state now, next;
	int rc = lock_read(lock, &now);

	if (rc < 0)
		return rc;
	if (load(&seat->status) != status || !lock_is_active(lock, now, status))
		return -ESTALE;
	if (status_stamp(status) > now.stamp)
		return fail_too_new();
	if (status_phase(status) == LOCK_HELD)
		return enact(lock, now, lock_with_hold_ended(lock, now, seat, how));
	next = lock_change(lock, now, seat, LOCK_IDLE);
	next.waiters--;
	return enact(lock, now, next);
}

static int end_request(struct lock_view lock, struct lock_seat *seat, uint64_t status,
		       enum shmbus_previous how)
{
	int rc;

	while ((rc = try_end(lock, seat, status, how)) == -EAGAIN)
		;
	return rc;
}

/*
 * The ticket is drawn after the seat's last one was read, and while the state is still `now`. So a
 * granter that resumes late can make the grant seem neither earlier nor later than it was.
 */
static void draw_ticket(struct lock_view lock, struct lock_state now, struct lock_seat *seat)
{
	struct client_slot *owner = client_slot(lock.self, load(&seat->seat.owner));
	uint32_t before, ticket;

	if (!owner)
		return;
	do {
		before = load32(&seat->ticket);
		ticket = doorbell_ticket(&owner->doorbell);
	} while (lock_peek(lock).stamp == now.stamp && !cas32(&seat->ticket, before, ticket));
}

/* -EBUSY if the holders leave no room for it; -ESTALE if it no longer waits. */
static int try_grant(struct lock_view lock, struct lock_seat *seat, uint64_t status)
{
	struct lock_state now, next;
	int rc = lock_read(lock, &now);
	uint64_t wish = load(&seat->wish);
	bool exclusive = wish & WISH_EXCLUSIVE;
	uint32_t behind = load32(&seat->behind);

	if (rc < 0)
		return rc;
	if (load(&seat->status) != status)
		return -ESTALE;
	if (status_stamp(status) > now.stamp)
		return fail_too_new();
	if (!lock_fits(now, exclusive))
		return -EBUSY;
	next = lock_with_grant(lock, now, seat, exclusive);
	next.waiters--;
	if (wish & WISH_ORDERED)
		draw_ticket(lock, now, seat);
	rc = enact(lock, now, next);
	if (rc < 0)
		return rc;
	links_served(lock, status, behind);
	cas(&seat->wish, wish, wish_now(wish));
	lock_wake(lock, seat);
	return 0;
}

bool queue_is_abandoned(struct client *self, uint64_t owner, uint64_t status)
{
	if (owner == self->id)
		return false;
	return status_phase(status) == LOCK_WAITING ? !client_is_alive(self, owner)
						    : client_is_gone(self, owner);
}

static int end_abandoned(struct lock_view lock, struct lock_seat *seat, uint64_t status)
{
	struct departure left = links_copy(lock, seat, status);
	int rc = end_request(lock, seat, status, SHMBUS_PREVIOUS_DIED);

	/* Those who wait for it have been woken by its death. This spares each of them a walk. */
	if (rc == 0 && status_phase(status) == LOCK_WAITING)
		links_leave(lock, &left);
	return rc;
}

/*
 * End abandoned requests, renew the links and find the first waiter. Requests newer than `state`
 * are left to their owners, since the walk may have passed the seat of one that is older than they.
 */
static int sweep(struct lock_view lock, struct lock_state state, struct lock_seat **head,
		 uint64_t *head_status)
{
	struct seat_walk walk = lock_seats(lock);
	struct lock_seat *seat, *holder = NULL;
	uint64_t shared_until = state.stamp;

	*head = NULL;
	for_each_seat(seat, walk) {
		uint64_t status = load(&seat->status);

		if (status_stamp(status) > state.stamp || !lock_is_active(lock, state, status))
			continue;
		if (queue_is_abandoned(lock.self, load(&seat->seat.owner), status)) {
			if (end_abandoned(lock, seat, status) == -EUCLEAN)
				return -EUCLEAN;
		} else if (status_phase(status) == LOCK_HELD) {
			holder = seat;
		} else {
			if (wants_exclusive(seat))
				shared_until = MIN(shared_until, status_stamp(status) - 1);
			if (!*head || status < *head_status) {
				*head = seat;
				*head_status = status;
			}
		}
	}
	if (holder)
		links_note_holder(lock, holder);
	if (*head && !walk.error)
		raise_to(&lock.entry->shared_until, shared_until);
	return walk.error;
}

/*
 * Grant `*head`, and those after it for as long as they fit. -EBUSY leaves *head at the first that
 * does not, and -ESTALE says that the links led no further.
 */
static int grant_from(struct lock_view lock, struct lock_seat **head, uint64_t status)
{
	do {
		bool exclusive = wants_exclusive(*head);
		int rc;

		while ((rc = try_grant(lock, *head, status)) == -EAGAIN)
			;
		/* Nobody can follow an exclusive grant, and its holder has just been seen alive. */
		if (rc == 0 ? exclusive || !lock_peek(lock).waiters : rc != -ESTALE)
			return rc;
	} while ((*head = links_find_head(lock, &status)));
	return -ESTALE;
}

int queue_settle(struct lock_view lock)
{
	int rc;

	do {
		struct lock_state state;
		struct lock_seat *head;
		uint64_t status = 0;

		rc = lock_read(lock, &state);
		if (rc < 0 || (!state.holders && !state.waiters))
			return rc;
		rc = sweep(lock, state, &head, &status);
		if (rc < 0 || !head)
			return rc;
		rc = grant_from(lock, &head, status);
	} while (rc == -ESTALE);
	return rc == -EBUSY ? 0 : rc;
}

/*
 * wake:A (a waiter names its blocker, arms its bell, checks the blocker) pairs with wake:B (the
 * commit that ends the blocker, then this walk).
 */
static void wake_those_blocked_by(struct lock_view lock, const struct lock_seat *ended)
{
	struct seat_walk walk = lock_seats(lock);
	struct lock_seat *seat;

	for_each_seat(seat, walk)
		if (status_phase(load(&seat->status)) == LOCK_WAITING &&
		    load32(&seat->blocker) == lock_seat_line(lock, ended)) /* wake:B */
			lock_wake(lock, seat);
}

static int settle_and_wake(struct lock_view lock, const struct lock_seat *seat)
{
	int rc = queue_settle(lock);

	if (lock_peek(lock).waiters)
		wake_those_blocked_by(lock, seat);
	return rc;
}

/* Of those whom a holder blocks, all are granted here but the one that is first afterwards. */
int queue_pass_on(struct lock_view lock, const struct lock_seat *seat)
{
	uint64_t status;
	struct lock_seat *head = links_find_head(lock, &status);
	int rc = head ? grant_from(lock, &head, status) : -ESTALE;

	if (rc != -EBUSY)
		return rc == -ESTALE ? settle_and_wake(lock, seat) : rc;
	if (load32(&head->blocker) == lock_seat_line(lock, seat)) /* wake:B */
		lock_wake(lock, head);
	return 0;
}

int queue_end(struct lock_view lock, struct lock_seat *seat, uint64_t status,
	      enum shmbus_previous how)
{
	int rc = end_request(lock, seat, status, how);

	if (rc < 0)
		return rc;
	if (status_phase(status) == LOCK_WAITING) {
		struct departure left = links_copy(lock, seat, status);

		if (!links_leave(lock, &left))
			return settle_and_wake(lock, seat);
	}
	return lock_peek(lock).waiters ? queue_pass_on(lock, seat) : 0;
}

void queue_wake_all(struct lock_view lock)
{
	struct seat_walk walk = lock_seats(lock);
	struct lock_seat *seat;

	for_each_seat(seat, walk)
		lock_wake(lock, seat);
}

/*
 * Every holder is ahead of every waiter. Holders are shuffled, so that in whatever order n of them
 * end, a waiter picks about log n.
 */
static uint64_t rank_as_blocker(uint64_t status)
{
	return status_phase(status) == LOCK_WAITING ? status_stamp(status) + LOCK_STAMP_MAX
						    : hash_scatter(status, 60) + 1;
}

int queue_find_blocker(struct lock_view lock, uint64_t stamp, bool exclusive,
		       struct blocker *blocker)
{
	struct seat_walk walk = lock_seats(lock);
	struct lock_state state;
	struct lock_seat *seat;
	uint64_t nearest = 0;
	int rc = lock_read(lock, &state);

	*blocker = (struct blocker){};
	if (rc < 0)
		return rc;
	for_each_seat(seat, walk) {
		uint64_t status = load(&seat->status);
		bool waits = status_phase(status) == LOCK_WAITING;
		uint64_t rank = rank_as_blocker(status);

		if (!lock_is_active(lock, state, status) || rank <= nearest ||
		    (waits && status_stamp(status) >= stamp) ||
		    !(exclusive || wants_exclusive(seat)))
			continue;
		nearest = rank;
		*blocker = (struct blocker){ seat, status, load(&seat->seat.owner) };
	}
	if (status_phase(blocker->status) == LOCK_HELD)
		links_note_holder(lock, blocker->seat);
	return walk.error;
}
