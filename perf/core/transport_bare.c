/* The least that shared memory can cost: one sender copies into a ring that one receiver reads in
 * place. */
#include "harness.h"
#include "transport.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It wraps here, where it is still in a core's cache, unless that leaves room for fewer than two.
 */
#define RING_BYTES ((size_t)1024 * 1024)

struct ring {
	alignas(128) atomic_uint sent;
	_Atomic size_t size;
	alignas(128) atomic_uint taken;
	alignas(4096) char bytes[2 * SHMBUS_MESSAGE_MAX];
};

struct end {
	struct ring *ring;
	bool sleeps;
	unsigned count;
};

static void *open_end(const char *topic, bool sleeps)
{
	struct end *end = malloc(sizeof(*end));

	require(end, "out of memory");
	*end = (struct end){ shared_file(topic, sizeof(struct ring)), sleeps, 0 };
	/* Nothing is sent until both ends are open. */
	end->ring->sent = end->ring->taken = 0;
	return end;
}

static void *open_spinning(const char *topic, unsigned)
{
	return open_end(topic, false);
}

static void *open_sleeping(const char *topic, unsigned)
{
	return open_end(topic, true);
}

static unsigned slots_for(size_t size)
{
	return (unsigned)MAX(RING_BYTES / size, 2);
}

static void send_messages(void *sender, const struct shmbus_payload *messages, size_t count)
{
	struct end *end = sender;
	struct ring *ring = end->ring;

	for (const struct shmbus_payload *message = messages; message < messages + count;
	     message++) {
		unsigned slots = slots_for(message->size);

		while (end->count - atomic_load_explicit(&ring->taken, memory_order_acquire) >=
		       slots)
			;
		memcpy(ring->bytes + end->count % slots * message->size, message->data,
		       message->size);
		atomic_store_explicit(&ring->size, message->size, memory_order_relaxed);
		atomic_store_explicit(&ring->sent, ++end->count, memory_order_release);
		if (end->sleeps)
			syscall(SYS_futex, &ring->sent, FUTEX_WAKE, 1, NULL, NULL, 0);
	}
}

static struct shmbus_payload receive_message(void *receiver)
{
	struct end *end = receiver;
	struct ring *ring = end->ring;
	size_t size;

	atomic_store_explicit(&ring->taken, end->count, memory_order_release);
	while (atomic_load_explicit(&ring->sent, memory_order_acquire) == end->count)
		if (end->sleeps)
			syscall(SYS_futex, &ring->sent, FUTEX_WAIT, end->count, NULL, NULL, 0);
	size = atomic_load_explicit(&ring->size, memory_order_relaxed);
	return (struct shmbus_payload){ ring->bytes + end->count++ % slots_for(size) * size, size };
}

static void close_end(void *end)
{
	shared_free(((struct end *)end)->ring, sizeof(struct ring));
	free(end);
}

const struct transport memcpy_transport = { "memcpy",      open_spinning,   open_spinning, NULL,
					    send_messages, receive_message, close_end,     NULL };
const struct transport futex_transport = { "futex",       open_sleeping,   open_sleeping, NULL,
					   send_messages, receive_message, close_end,     NULL };
