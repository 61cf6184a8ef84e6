/*
 * Every change gives a seat a greater stamp. So if the seats still active with a stamp up to that
 * of some state add up to that state's counts, they are exactly its requests, however many changes
 * have followed. If they do not add up and no change has followed, the lock is damaged.
 */
#include "lock/snapshot.h"

#include "os/error.h"

#include <stdlib.h>

#define PATIENCE SECOND

static int holders_then_queue(const void *left, const void *right)
{
	uint64_t a = ((const struct seen_request *)left)->status;
	uint64_t b = ((const struct seen_request *)right)->status;

	if (status_phase(a) != status_phase(b))
		return status_phase(a) == LOCK_HELD ? -1 : 1;
	return (a > b) - (a < b);
}

/* False if the seat had no request in `state`, or has moved on too far to tell. */
static bool read_request(struct lock_view lock, struct lock_state state, struct lock_seat *seat,
			 struct seen_request *request)
{
	request->client = load(&seat->seat.owner);
	request->wish = load(&seat->wish);
	/* After the other two, which cannot change before the status does. */
	request->status = lock_seat_status(lock, state, seat);
	if (lock_seat_line(lock, seat) == state.seat && status_phase(request->status) == LOCK_HELD)
		request->wish = (request->wish & ~WISH_EXCLUSIVE) | state.exclusive;
	return request->client && status_stamp(request->status) <= state.stamp &&
	       lock_is_active(lock, state, request->status);
}

static int try_snapshot(struct lock_view lock, struct snapshot *snapshot, bool keep)
{
	struct lock_state state = lock_peek(lock);
	size_t expected = (size_t)state.holders + state.waiters, holders = 0;
	size_t room = keep ? expected : 0;
	struct seat_walk walk = lock_seats(lock);
	bool modes_agree = !state.exclusive || state.holders <= 1;
	struct lock_seat *seat;
	struct seen_request request;

	free(snapshot->requests);
	*snapshot =
		(struct snapshot){ room ? calloc(room, sizeof(request)) : NULL, 0, state.stamp };
	if (room && !snapshot->requests)
		return fail_no_memory();
	for_each_seat(seat, walk) {
		if (!read_request(lock, state, seat, &request))
			continue;
		if (status_phase(request.status) == LOCK_HELD) {
			holders++;
			modes_agree &= (request.wish & WISH_EXCLUSIVE) == state.exclusive;
		}
		if (snapshot->count++ < room)
			snapshot->requests[snapshot->count - 1] = request;
	}
	if (walk.error)
		return walk.error;
	if (snapshot->count == expected && holders == state.holders && modes_agree)
		return 0;
	return lock_peek(lock).stamp == state.stamp ? -EBADMSG : -EAGAIN;
}

static int take(struct lock_view lock, const char *name, struct snapshot *snapshot, bool keep)
{
	struct deadline deadline = { .timeout = PATIENCE };
	int rc;

	while ((rc = try_snapshot(lock, snapshot, keep)) == -EAGAIN)
		if (deadline_passed(&deadline))
			return fail(rc, "lock \"%s\" changes too fast to be seen", name);
	if (rc == -EBADMSG)
		return fail_damaged("the requests for lock \"%s\" do not match its state", name);
	return rc;
}

int snapshot_check(struct lock_view lock, const char *name)
{
	return take(lock, name, &(struct snapshot){}, false);
}

int snapshot_take(struct lock_view lock, const char *name, struct snapshot *snapshot)
{
	int rc = take(lock, name, snapshot, true);

	if (rc == 0 && snapshot->count)
		qsort(snapshot->requests, snapshot->count, sizeof(struct seen_request),
		      holders_then_queue);
	return rc;
}
