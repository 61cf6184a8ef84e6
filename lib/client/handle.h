/*
 * What every handle shares: it can be cancelled, and its bus closed, from another thread.
 *
 * A call marks its handle busy and then looks at the bus's status; shmbus_close() sets the status
 * and then waits until no handle is busy. The closer pays for the barrier on both sides, with
 * process_fence_threads(), so that a call pays only for two plain stores.
 *
 * close:A (busy, then the status) pairs with close:B (the status, the fence, then busy).
 */
#ifndef CLIENT_HANDLE_H
#define CLIENT_HANDLE_H

#include "client/bus.h"
#include "os/arguments.h"
#include "os/clock.h"

struct handle;

/*
 * Give up a handle's place in the segment. When the bus is closed first, `closing` is false, and a
 * handle whose user has a pointer into the segment returns false, to be asked again at its close.
 */
typedef bool handle_detach_fn(struct handle *handle, bool closing);

struct handle {
	struct shmbus *bus;
	word32 busy;
	/* INTERRUPT_ bits, and a futex that every sleep includes. */
	word32 interrupts;
	handle_detach_fn *detach;
	/* It is never entered, or only with a barrier, so a closer need not pay for one. */
	bool fences_itself;
	/* In bus->handles, or else empty. */
	struct cds_list_head link;
};

#define INTERRUPT_CANCEL 1u
#define INTERRUPT_CLOSE 2u

/* With the bus locked. */
void handle_register(struct handle *handle, struct shmbus *bus, handle_detach_fn *detach);
void handle_close(struct handle *handle);

/* Count it as its bus's newest handle. A bus that closes detaches the newest first. */
void handle_renew(struct handle *handle);

/* For a call on the bus itself: register and enter a handle that lasts for that call. */
int handle_borrow(struct handle *handle, struct shmbus *bus);
int handle_return(struct handle *handle, int rc);

static inline struct client *handle_client(const struct handle *handle)
{
	return &handle->bus->client;
}

[[gnu::cold]] int handle_refuse(struct handle *handle, int64_t timeout);

static inline bool handle_enter(struct handle *handle, int64_t timeout)
{
	if (unlikely(!handle))
		return false;
	store32(&handle->busy, 1);
	cmm_barrier(); /* close:A */
	return likely(load32(&handle->bus->status) == BUS_OPEN && timeout >= 0);
}

static inline int handle_leave(struct handle *handle, int rc)
{
	store32(&handle->busy, 0);
	return rc;
}

/* Evaluate `call` with the segment sure to stay mapped. `object` starts with a struct handle. */
#define HANDLE_CALL(object, timeout, call)                                                         \
	(handle_enter((struct handle *)(object), (timeout))                                        \
		 ? handle_leave((struct handle *)(object), (call))                                 \
		 : handle_refuse((struct handle *)(object), (timeout)))

void handle_cancel(struct handle *handle);

static inline bool handle_is_interrupted(const struct handle *handle)
{
	return load32(&handle->interrupts);
}

static inline bool handle_is_cancelled(const struct handle *handle)
{
	return load32(&handle->interrupts) & INTERRUPT_CANCEL;
}

/* The same, and it uses the cancel up. */
static inline bool handle_take_cancel(struct handle *handle)
{
	if (likely(!handle_is_cancelled(handle)))
		return false;
	clear_bits32(&handle->interrupts, INTERRUPT_CANCEL);
	return true;
}

/* 0 if a wait may go on. -EAGAIN and -ETIMEDOUT leave the error text to the caller. */
int handle_may_wait(struct handle *handle, struct deadline *deadline);

static inline bool is_timeout(int rc)
{
	return rc == -EAGAIN || rc == -ETIMEDOUT;
}

/*
 * No sleep lasts longer than this. It is what delivers a wake-up whose sender halted just before
 * making it.
 */
#define BACKSTOP (950 * MILLISECOND)

/* Without futex_waitv: how often a sleeper looks for a death, and for an interrupt. */
#define DEATH_POLL (20 * MILLISECOND)
#define INTERRUPT_POLL (200 * MILLISECOND)

/* The kernel cannot be asked to wake us when a fence opens, so it is polled with backoff. */
#define FENCE_POLL_MIN (20 * MICROSECOND)
#define FENCE_POLL_MAX (50 * MILLISECOND)

#endif
