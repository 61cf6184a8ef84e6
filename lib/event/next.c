/* Taking events, and the two ways to wait for them. */
#include "client/sleep.h"
#include "loop/turns.h"
#include "os/knock.h"
#include "os/spin.h"
#include "peer/inbox.h"

#include <string.h>

/*
 * Each look at a channel takes a cache line from its sender. So after a run of events, which is
 * likely to go on, looks are this far apart. After a single one, the time is spent watching.
 */
#define LOOK_INTERVAL 500

/* One thread at a time, which the handle's busy flag enforces as well as records. */
static int enter(struct shmbus *bus, int64_t timeout, struct loop **loop)
{
	int rc = loop_find(bus, loop);

	if (rc < 0)
		return rc;
	if (!cas32(&(*loop)->handle.busy, 0, 1))
		return fail_literal(-EBUSY, "another thread is taking this client's events");
	if (!handle_enter(&(*loop)->handle, timeout))
		return handle_refuse(&(*loop)->handle, timeout);
	rc = inbox_watch(bus);
	return rc < 0 ? handle_leave(&(*loop)->handle, rc) : 0;
}

/* Make the descriptor quiet until the next ring. False, and it is readable, if there is work. */
static bool quieten(struct loop *loop)
{
	if (loop->socket.fd) {
		knock_drain(&loop->socket);
		bell_arm(&loop->doorbell->polling);
	}
	if (!loop_has_work(loop))
		return true;
	loop_ring(loop);
	return false;
}

static int sleep_until_rung(struct loop *loop, struct deadline *deadline)
{
	struct shmbus *bus = loop->handle.bus;
	struct watch rung;
	int rc;

	if (load32(&bus->events_cancelled) && cas32(&bus->events_cancelled, 1, 0))
		return fail_cancelled();
	rc = handle_may_wait(&loop->handle, deadline);
	/* That only stands for the flag above, which is there before the loop is. */
	if (rc < 0)
		return rc == -ECANCELED ? 0 : rc;
	rung = bell_arm(&loop->doorbell->sleeping);
	if (!loop_has_work(loop)) {
		loop_unlock(loop);
		handle_sleep(&loop->handle, rung, 0, deadline_end(deadline));
		loop_lock(loop);
	}
	return 0;
}

static void await_look(struct loop *loop)
{
	bool is_streaming = loop->streak > STREAK_BY_CHANCE;
	int64_t end = clock_now() + LOOK_INTERVAL;

	loop->streak = 0;
	while (!is_streaming && clock_now() < end) {
		if (loop_is_due(loop))
			return;
		caa_cpu_relax();
	}
	loop_unlock(loop);
	spin_for(end - clock_now());
	loop_lock(loop);
}

static OUT_OF_LINE int await_event(struct loop *loop, struct shmbus_event *event, int64_t timeout)
{
	struct deadline deadline = { .timeout = timeout };
	int rc;

	do {
		rc = 0;
		if (deadline_passed(&deadline)) {
			loop_rest(loop);
			if (!loop_has_work(loop) && quieten(loop))
				return timeout ? fail_literal(-ETIMEDOUT, "no event came in time")
					       : fail_literal(-EAGAIN, "no event is waiting");
		} else if (loop->turn_count) {
			await_look(loop);
		} else {
			rc = sleep_until_rung(loop, &deadline);
		}
		if (rc == 0 || rc == -ETIMEDOUT)
			rc = loop_take(loop, event);
	} while (rc == -EAGAIN);
	return rc;
}

int shmbus_next_event(struct shmbus *bus, struct shmbus_event *event, int64_t timeout_ns)
{
	struct loop *loop;
	int rc = event ? enter(bus, timeout_ns, &loop) : fail_null("the place for the event");

	if (rc < 0)
		return rc;
	memset(event, 0, sizeof(*event));
	loop_lock(loop);
	rc = loop_take(loop, event);
	if (rc == -EAGAIN)
		rc = await_event(loop, event, timeout_ns);
	else
		loop->streak++;
	loop_unlock(loop);
	return handle_leave(&loop->handle, rc);
}

void shmbus_event_cancel(struct shmbus *bus)
{
	struct loop *loop;

	if (!bus)
		return;
	set_bits32(&bus->events_cancelled, 1);
	loop = (struct loop *)bus_part(bus, PART_LOOP); /* part:B */
	if (loop)
		handle_cancel(&loop->handle);
}

static int open_descriptor(struct shmbus *bus)
{
	struct loop *loop;
	uint64_t address;
	int rc = inbox_watch(bus);

	if (rc == 0)
		rc = loop_find(bus, &loop);
	if (rc != 0)
		return rc;
	loop_lock(loop);
	if (!loop->socket.fd) {
		rc = knock_listen(&loop->socket, &address);
		if (rc == 0) {
			store(&loop->doorbell->address, address);
			quieten(loop);
		}
	}
	loop_unlock(loop);
	return rc < 0 ? rc : loop->socket.fd;
}

int shmbus_event_fd(struct shmbus *bus)
{
	struct handle handle;
	int rc = handle_borrow(&handle, bus);

	return rc < 0 ? rc : handle_return(&handle, open_descriptor(bus));
}
