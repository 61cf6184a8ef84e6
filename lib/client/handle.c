#include "client/handle.h"

#include <inttypes.h>

void handle_register(struct handle *handle, struct shmbus *bus, handle_detach_fn *detach)
{
	*handle = (struct handle){ .bus = bus, .detach = detach };
	fetch_add(&bus->references, 1);
	cds_list_add(&handle->link, &bus->handles);
}

void handle_renew(struct handle *handle)
{
	pthread_mutex_lock(&handle->bus->mutex);
	cds_list_move(&handle->link, &handle->bus->handles);
	pthread_mutex_unlock(&handle->bus->mutex);
}

static void detach(struct handle *handle, bool closing)
{
	if (!handle->detach || handle->detach(handle, closing))
		cds_list_del_init(&handle->link);
}

void handle_close(struct handle *handle)
{
	struct shmbus *bus = handle->bus;

	if (load32(&bus->status) != BUS_FORKED) {
		pthread_mutex_lock(&bus->mutex);
		if (!cds_list_empty(&handle->link))
			detach(handle, true);
		if (load32(&bus->status) == BUS_CLOSED && cds_list_empty(&bus->handles))
			bus_detach(bus);
		pthread_mutex_unlock(&bus->mutex);
	}
	bus_unreference(bus);
}

int handle_borrow(struct handle *handle, struct shmbus *bus)
{
	int rc = bus_lock(bus);

	if (rc < 0)
		return rc;
	handle_register(handle, bus, NULL);
	store32(&handle->busy, 1);
	pthread_mutex_unlock(&bus->mutex);
	return 0;
}

int handle_return(struct handle *handle, int rc)
{
	handle_leave(handle, rc);
	handle_close(handle);
	return rc;
}

int handle_refuse(struct handle *handle, int64_t timeout)
{
	if (!handle)
		return fail_null("the handle");
	handle_leave(handle, 0);
	if (timeout < 0)
		return fail(-EINVAL, "the timeout is %" PRId64 "; use SHMBUS_FOREVER for no limit",
			    timeout);
	return bus_refusal(handle->bus);
}

static void interrupt(struct handle *handle, uint32_t reason)
{
	set_bits32(&handle->interrupts, reason);
	futex_wake_all(&handle->interrupts);
}

void handle_cancel(struct handle *handle)
{
	if (handle)
		interrupt(handle, INTERRUPT_CANCEL);
}

int handle_may_wait(struct handle *handle, struct deadline *deadline)
{
	if (!deadline->timeout)
		return -EAGAIN;
	if (load32(&handle->interrupts) & INTERRUPT_CLOSE)
		return bus_refusal(handle->bus);
	if (handle_take_cancel(handle))
		return fail_cancelled();
	return deadline_passed(deadline) ? -ETIMEDOUT : 0;
}

static bool any_is_busy(struct shmbus *bus)
{
	struct handle *handle;

	cds_list_for_each_entry(handle, &bus->handles, link)
		if (load32(&handle->busy))
			return true;
	return false;
}

/* With the bus locked and closed. */
static void end_calls(struct shmbus *bus)
{
	bool needs_fence = false;
	struct handle *handle;

	cds_list_for_each_entry(handle, &bus->handles, link) {
		interrupt(handle, INTERRUPT_CLOSE);
		needs_fence |= !handle->fences_itself;
	}
	/* A process's first one takes milliseconds. */
	if (needs_fence)
		process_fence_threads(); /* close:B */
	for (int64_t pause = 10 * MICROSECOND; any_is_busy(bus);
	     pause = MIN(pause * 2, 10 * MILLISECOND)) {
		/* Unlocked, since a leader's stop callback may close handles. */
		pthread_mutex_unlock(&bus->mutex);
		nap(pause);
		pthread_mutex_lock(&bus->mutex);
	}
}

static void close_own(struct shmbus *bus)
{
	struct handle *handle, *next;

	pthread_mutex_lock(&bus->mutex);
	store32(&bus->status, BUS_CLOSED);
	if (!cds_list_empty(&bus->handles))
		end_calls(bus);
	cds_list_for_each_entry_safe(handle, next, &bus->handles, link)
		detach(handle, false);
	if (cds_list_empty(&bus->handles))
		bus_detach(bus);
	pthread_mutex_unlock(&bus->mutex);
}

void shmbus_close(struct shmbus *bus)
{
	if (!bus)
		return;
	if (load32(&bus->status) == BUS_FORKED)
		bus_detach(bus);
	else
		close_own(bus);
	for (enum bus_part_name name = 0; name < PART_COUNT; name++) {
		struct bus_part *part = bus_part(bus, name);

		if (part)
			part->close(part);
	}
	bus_unreference(bus);
}
