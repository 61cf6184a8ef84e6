/*
 * Every change gives a seat a greater stamp. So if the seats still active with a stamp up to that
 * of some state add up to that state's counts, they are exactly its requests, however many changes
 * have followed. If they do not add up and no change has followed, the lock is damaged.
 */
#include "lock/query.h"

#include "client/handle.h"
#include "lock/table.h"

#include <shmbus/inspect.h>
#include <stdlib.h>

#define PATIENCE SECOND

struct request {
	uint64_t status;
	uint64_t client;
	bool exclusive;
};

struct snapshot {
	struct request *requests;
	size_t count;
};

static int holders_then_queue(const void *left, const void *right)
{
	uint64_t a = ((const struct request *)left)->status;
	uint64_t b = ((const struct request *)right)->status;

	if (status_phase(a) != status_phase(b))
		return status_phase(a) == LOCK_HELD ? -1 : 1;
	return (a > b) - (a < b);
}

/* False if the seat had no request in `state`, or has moved on too far to tell. */
static bool read_request(struct lock_view lock, struct lock_state state, struct lock_seat *seat,
			 struct request *request)
{
	request->client = load(&seat->seat.owner);
	request->exclusive = load32(&seat->exclusive);
	/* After the other two, which cannot change before the status does. */
	request->status = load(&seat->status);
	if (lock_seat_line(lock, seat) == state.seat) {
		/* A lock in a hot loop is seen only this way, since its seat is always ahead. */
		request->status = lock_status(state.stamp, state.phase);
		if (status_phase(request->status) == LOCK_HELD)
			request->exclusive = state.exclusive;
	}
	return request->client && status_stamp(request->status) <= state.stamp &&
	       lock_is_active(lock, state, request->status);
}

static int try_snapshot(struct lock_view lock, struct snapshot *snapshot)
{
	struct lock_state state = lock_peek(lock);
	size_t expected = (size_t)state.holders + state.waiters, holders = 0;
	struct seat_walk walk = lock_seats(lock);
	bool modes_agree = !state.exclusive || state.holders <= 1;
	struct lock_seat *seat;
	struct request request;

	free(snapshot->requests);
	*snapshot = (struct snapshot){ expected ? calloc(expected, sizeof(request)) : NULL, 0 };
	if (expected && !snapshot->requests)
		return fail_no_memory();
	for_each_seat(seat, walk) {
		if (!read_request(lock, state, seat, &request))
			continue;
		if (status_phase(request.status) == LOCK_HELD) {
			holders++;
			modes_agree &= request.exclusive == state.exclusive;
		}
		if (snapshot->count++ < expected)
			snapshot->requests[snapshot->count - 1] = request;
	}
	if (walk.error)
		return walk.error;
	if (snapshot->count == expected && holders == state.holders && modes_agree)
		return 0;
	return lock_peek(lock).stamp == state.stamp ? -EBADMSG : -EAGAIN;
}

/* The caller frees snapshot->requests, also after an error. */
static int take_snapshot(struct lock_view lock, const char *name, struct snapshot *snapshot)
{
	struct deadline deadline = { .timeout = PATIENCE };
	int rc;

	while ((rc = try_snapshot(lock, snapshot)) == -EAGAIN)
		if (deadline_passed(&deadline))
			return fail(rc, "lock \"%s\" changes too fast to be seen", name);
	if (rc == -EBADMSG)
		return fail_damaged("the requests for lock \"%s\" do not match its state", name);
	if (rc == 0 && snapshot->count)
		qsort(snapshot->requests, snapshot->count, sizeof(struct request),
		      holders_then_queue);
	return rc;
}

struct query {
	struct client *self;
	void (*visit)(void *context, const struct shmbus_request_info *request);
	void *context;
};

static void present(struct query *query, const char *name, const struct request *request)
{
	struct shmbus_request_info info = {
		.name = name,
		.state = SHMBUS_PENDING,
		.mode = request->exclusive ? SHMBUS_EXCLUSIVE : SHMBUS_SHARED,
		.client = request->client,
	};
	bool alive = client_is_alive(query->self, request->client);
	bool held = status_phase(request->status) == LOCK_HELD;
	struct process process;

	/* What the next process to want the lock would clear away is as good as ended. */
	if (!alive && (!held || client_is_gone(query->self, request->client)))
		return;
	if (held) {
		info.state = alive ? SHMBUS_HELD : SHMBUS_ORPHANED;
		info.token = status_stamp(request->status);
	}
	client_process(query->self, request->client, &process);
	info.pid = process.pid;
	info.stopped = alive && process_is_stopped(&query->self->process, &process);
	query->visit(query->context, &info);
}

static int query_entry(void *context, void *record, uint32_t number)
{
	struct query *query = context;
	struct lock_view lock = { query->self, record };
	char name[SHMBUS_NAME_MAX + 1];
	struct snapshot snapshot = { 0 };
	int rc = name_read(query->self, record, name);

	(void)number;
	if (rc == 0)
		rc = take_snapshot(lock, name, &snapshot);
	if (rc == 0 && snapshot.count && name_is(query->self, record, name))
		for (size_t i = 0; i < snapshot.count; i++)
			present(query, name, &snapshot.requests[i]);
	free(snapshot.requests);
	return rc == -ENOENT ? 0 : rc;
}

int shmbus_lock_query(struct shmbus *bus,
		      void (*visit)(void *context, const struct shmbus_request_info *request),
		      void *context)
{
	struct query query = { .visit = visit, .context = context };
	struct handle handle;
	int rc = visit ? handle_borrow(&handle, bus) : fail_null("the visitor");

	if (rc < 0)
		return rc;
	query.self = &bus->client;
	return handle_return(&handle, pool_visit(&query.self->segment,
						 &name_table(query.self, &lock_kind)->entries,
						 &lock_kind.shape, query_entry, &query));
}

static int check_entry(struct client *self, const struct name_place *place, const char *name)
{
	struct lock_view lock = { self, place->entry };
	struct seat_walk walk = lock_seats(lock);
	uint64_t newest = load(&lock.entry->stolen_at);
	struct snapshot snapshot = { 0 };
	struct lock_seat *seat;
	int rc;

	for_each_seat(seat, walk) {
		uint64_t stamp = status_stamp(load(&seat->status));

		newest = MAX(newest, stamp);
	}
	if (newest > lock_peek(lock).stamp || lock_peek(lock).stamp >= LOCK_STAMP_MAX)
		return fail_damaged("the tokens of lock \"%s\" would not rise", name);
	rc = take_snapshot(lock, name, &snapshot);
	free(snapshot.requests);
	return rc;
}

void lock_check(struct client *self, struct checker *checker)
{
	name_check(self, &lock_kind, checker, check_entry);
}
