#include "lock/links.h"

static struct lock_seat *seat_at_line(struct lock_view lock, uint32_t line)
{
	return line ? segment_at(&lock.self->segment, (uint64_t)line * CACHE_LINE,
				 sizeof(struct lock_seat), 1)
		    : NULL;
}

static uint32_t line_of(struct lock_view lock, const struct lock_seat *seat)
{
	return (uint32_t)lock_seat_line(lock, seat);
}

/* NULL unless the seat at `line` is still waiting with that stamp. */
static struct lock_seat *find_waiter(struct lock_view lock, uint32_t line, uint64_t stamp)
{
	struct lock_seat *seat = seat_at_line(lock, line);

	return seat && load(&seat->status) == lock_status(stamp, LOCK_WAITING) ? seat : NULL;
}

/* The blocker of `seat`, if `ahead` is the last waiter before it that may conflict with it. */
static uint32_t blocker_behind(struct lock_view lock, const struct lock_seat *ahead,
			       const struct lock_seat *seat)
{
	return wants_exclusive(seat) || wants_exclusive(ahead) ? line_of(lock, ahead)
							       : load32(&ahead->blocker);
}

struct lock_seat *links_prepare(struct lock_view lock, struct lock_state now,
				struct lock_seat *seat)
{
	uint64_t ahead = now.waiters ? load(&lock.entry->last_queued) : 0;
	uint32_t before = now.phase == LOCK_WAITING ? now.seat : load32(&lock.entry->tail);
	struct lock_seat *tail = ahead ? find_waiter(lock, before, ahead) : NULL;
	uint32_t holder = !ahead && now.phase == LOCK_HELD ? now.seat : 0;

	store(&seat->ahead, ahead);
	store32(&seat->before, before);
	store32(&seat->behind, 0);
	store32(&seat->blocker, tail ? blocker_behind(lock, tail, seat) : holder);
	return tail;
}

void links_joined(struct lock_view lock, struct lock_seat *seat, struct lock_seat *ahead)
{
	uint32_t line = line_of(lock, seat);

	store32(&lock.entry->tail, line);
	if (ahead)
		store32(&ahead->behind, line);
	if (links_is_first(lock, seat))
		store32(&lock.entry->head, line);
}

/* The waiter at `line` if it is just behind the one with *stamp, and then its own stamp. */
static struct lock_seat *find_next(struct lock_view lock, uint32_t line, uint64_t *stamp)
{
	struct lock_seat *next = seat_at_line(lock, line);
	uint64_t status = next ? load(&next->status) : LOCK_IDLE;

	if (status_phase(status) != LOCK_WAITING || status_stamp(status) <= *stamp ||
	    load(&next->ahead) != *stamp)
		return NULL;
	*stamp = status_stamp(status);
	return next;
}

/*
 * A waiter blocks the next, or if it is exclusive, the shared ones up to the next exclusive. Each
 * gets the blocker that it would have had without the one that left, behind `before` or at the
 * head.
 */
static bool pass_followers_on(struct lock_view lock, const struct departure *left,
			      const struct lock_seat *before, struct lock_seat *next,
			      uint64_t stamp)
{
	/* A dead waiter's seat may be in the queue again, and block others rightly. */
	for (; next && line_of(lock, next) != left->line;
	     next = find_next(lock, load32(&next->behind), &stamp)) {
		uint32_t blocker = before ? blocker_behind(lock, before, next) : left->blocker;

		if (cas32(&next->blocker, left->line, blocker)) /* wake:B, in queue.c */
			lock_wake(lock, next);
		if (wants_exclusive(next) || !left->exclusive ||
		    stamp >= load(&lock.entry->last_queued))
			return true;
	}
	return false;
}

struct departure links_copy(struct lock_view lock, const struct lock_seat *seat, uint64_t status)
{
	return (struct departure){ .stamp = status_stamp(status),
				   .ahead = load(&seat->ahead),
				   .line = line_of(lock, seat),
				   .before = load32(&seat->before),
				   .behind = load32(&seat->behind),
				   .blocker = load32(&seat->blocker),
				   .exclusive = wants_exclusive(seat) };
}

bool links_leave(struct lock_view lock, const struct departure *left)
{
	struct lock_seat *before = find_waiter(lock, left->before, left->ahead), *next;
	uint64_t stamp = left->stamp;

	/* Whoever joined before the commit has raised it, and no later one has it for a blocker. */
	if (cas(&lock.entry->last_queued, left->stamp, left->ahead)) {
		store32(&lock.entry->tail, left->before);
		return true;
	}
	next = find_next(lock, left->behind, &stamp);
	if (!next || !cas(&next->ahead, left->stamp, left->ahead) ||
	    !(before || left->ahead <= load(&lock.entry->served)))
		return false;
	store32(&next->before, left->before);
	store32(before ? &before->behind : &lock.entry->head, line_of(lock, next));
	return pass_followers_on(lock, left, before, next, stamp);
}

void links_served(struct lock_view lock, uint64_t status, uint32_t behind)
{
	/* A late store lowers it, which leaves it true. */
	store(&lock.entry->served, status_stamp(status));
	if (behind)
		store32(&lock.entry->head, behind);
}

struct lock_seat *links_find_head(struct lock_view lock, uint64_t *status)
{
	struct lock_seat *head = seat_at_line(lock, load32(&lock.entry->head));

	if (!head)
		return NULL;
	/* What is read after it is of the same request if try_grant() finds it unchanged. */
	*status = load(&head->status);
	return status_phase(*status) == LOCK_WAITING && links_is_first(lock, head) &&
			       !queue_is_abandoned(lock.self, load(&head->seat.owner), *status)
		       ? head
		       : NULL;
}

/*
 * While a waiter waits, no later request of its blocker's seat can get ahead of it, except by
 * theft. So if that seat is ahead now, it has the same request, which is still the nearest.
 */
bool links_find_blocker(struct lock_view lock, const struct lock_seat *seat, uint64_t status,
			struct blocker *blocker)
{
	struct lock_seat *last = seat_at_line(lock, load32(&seat->blocker));
	struct lock_state state;
	uint64_t theirs, owner;

	if (!last || last == seat || lock_read(lock, &state) < 0)
		return false;
	theirs = load(&last->status);
	owner = load(&last->seat.owner);
	if (status_phase(theirs) == LOCK_WAITING
		    ? theirs > status
		    : status_phase(theirs) != LOCK_HELD ||
			      status_stamp(theirs) <= load(&lock.entry->stolen_at))
		return false;
	if (!(wants_exclusive(seat) || wants_exclusive(last)) ||
	    queue_is_abandoned(lock.self, owner, theirs) || load(&seat->status) != status)
		return false;
	*blocker = (struct blocker){ last, theirs, owner };
	return true;
}

struct lock_seat *links_guess_holder(struct lock_view lock, struct lock_state state)
{
	return seat_at_line(lock,
			    state.phase >= LOCK_HELD ? state.seat : load32(&lock.entry->holder));
}

void links_note_holder(struct lock_view lock, const struct lock_seat *seat)
{
	store32(&lock.entry->holder, line_of(lock, seat));
}

bool links_find_holder(struct lock_view lock, struct blocker *holder)
{
	struct lock_state state;
	struct lock_seat *seat;
	uint64_t status, owner;

	if (lock_read(lock, &state) < 0)
		return false;
	seat = links_guess_holder(lock, state);
	if (!seat)
		return false;
	status = load(&seat->status);
	owner = load(&seat->seat.owner);
	if (status_phase(status) != LOCK_HELD || !lock_is_active(lock, state, status) ||
	    queue_is_abandoned(lock.self, owner, status) || load(&seat->status) != status)
		return false;
	*holder = (struct blocker){ seat, status, owner };
	return true;
}

/* False if it has moved on, since its mode may then be that of its next request. */
static bool is_exclusive(const struct lock_seat *seat, uint64_t status)
{
	return wants_exclusive(seat) && load(&seat->status) == status;
}

bool links_find_blocking_holder(struct lock_view lock, const struct lock_seat *seat,
				uint64_t status, struct blocker *holder)
{
	bool exclusive = wants_exclusive(seat);

	return (links_is_first(lock, seat) ||
		(!exclusive && status_stamp(status) <= load(&lock.entry->shared_until))) &&
	       links_find_holder(lock, holder) &&
	       (exclusive || is_exclusive(holder->seat, holder->status));
}

bool links_show_barred(struct lock_view lock, bool exclusive)
{
	struct blocker holder;
	struct lock_seat *head;
	uint64_t status;

	if (!links_find_holder(lock, &holder))
		return false;
	if (exclusive || is_exclusive(holder.seat, holder.status))
		return true;
	head = links_find_head(lock, &status);
	return head && is_exclusive(head, status);
}
