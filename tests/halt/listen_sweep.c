/* A listener is halted. Dead, it holds nobody back; resumed, it misses nothing without being told.
 */
#include "sweep.h"

SWEEP_SUITE(halted_listener);

#define END_NUMBER UINT64_MAX

static enum { OPEN, RECEIVE, NEXT_EVENT, CLOSE } operation;
static uint32_t flags;
static size_t size;
static struct shmbus_channel *sender;
static uint64_t posted;

static void set_up(void)
{
	sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);
	posted = 0;
}

/* True until the last message. *next is the number that is due, or END_NUMBER for any. */
static bool account_for(int rc, const struct shmbus_message *message, uint64_t *next)
{
	uint64_t number;

	if (message->lost) {
		must(flags == SHMBUS_LOSSY);
		*next += message->lost;
		return true;
	}
	must(rc == 0);
	number = *(const uint64_t *)message->data;
	if (number == END_NUMBER)
		return false;
	must(*next == END_NUMBER || number == *next);
	must(message->size == size && has_pattern(message->data, size, number));
	*next = number + 1;
	return true;
}

static void victim(void *)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *channel =
		operation == OPEN ? NULL : open_channel(bus, "news", flags);
	uint64_t next = operation == OPEN ? END_NUMBER : 0;
	struct shmbus_event event = {};
	int rc = -EAGAIN;

	if (operation == NEXT_EVENT)
		must(shmbus_channel_watch(channel, NULL) == 0 && shmbus_event_fd(bus) >= 0);
	sweep_pause();
	trace_begin();
	if (operation == OPEN)
		must_succeed(shmbus_channel_open(bus, "news", NULL, &channel));
	else if (operation == RECEIVE)
		rc = shmbus_receive(channel, &event.message, 0);
	else if (operation == CLOSE)
		shmbus_channel_close(channel);
	while (operation == NEXT_EVENT && shmbus_next_event(bus, &event, 0) == 0 && next < 2)
		account_for(0, &event.message, &next);
	trace_end();
	if (rc != -EAGAIN || event.type)
		account_for(event.type ? 0 : rc, &event.message, &next);
	/* It went idle with nothing unread, so whatever has come since must have rung. */
	say(operation != NEXT_EVENT || is_readable(shmbus_event_fd(bus), 0) ||
	    shmbus_receive(channel, &event.message, 0) == -EAGAIN);
	while (operation != CLOSE && account_for(shmbus_receive(channel, &event.message, PATIENCE),
						 &event.message, &next))
		;
	say((int64_t)next);
}

static void before(struct child *)
{
	must_succeed(post_pattern(sender, size, posted++, 0));
}

static void judge(enum fate fate)
{
	uint64_t goal = posted + MIN(RING_POSTS + 100, 40 * MIB / size);
	struct child *child;
	int rc = 0;

	while (posted < goal && (rc = post_pattern(sender, size, posted, 0)) == 0)
		posted++;
	must(rc == 0 || (rc == -EAGAIN && fate == STOPPED && flags != SHMBUS_LOSSY));
	/* A new sender starts with the smallest blocks, and so reuses the one that the victim is
	 * reading. */
	for (int i = 0; i < 3 && rc == 0 && flags == SHMBUS_LOSSY; i++)
		must_succeed(post_pattern(open_channel(open_bus(), "news", SHMBUS_POST_ONLY), size,
					  posted++, 0));
	child = sweep_resume();
	if (!child)
		return;
	must(hear(child));
	must_succeed(post_pattern(sender, size, posted++, PATIENCE));
	must_succeed(post_pattern(sender, 8, END_NUMBER, PATIENCE));
	must((uint64_t)hear(child) == (operation == CLOSE ? 0 : posted));
}

#define SWEEP_LISTENER(name, what, bytes, listener_flags)                                          \
	Test(halted_listener, name)                                                                \
	{                                                                                          \
		operation = what;                                                                  \
		size = bytes;                                                                      \
		flags = listener_flags;                                                            \
		sweep(&(struct scenario){ 0, set_up, victim, before, judge });                     \
	}

SWEEP_LISTENER(channel_open, OPEN, 24, 0)
SWEEP_LISTENER(channel_close, CLOSE, 24, 0)
SWEEP_LISTENER(receive_inline, RECEIVE, 8, 0)
SWEEP_LISTENER(receive_inline_lossy, RECEIVE, 8, SHMBUS_LOSSY)
SWEEP_LISTENER(receive_small, RECEIVE, 64, 0)
SWEEP_LISTENER(receive_small_lossy, RECEIVE, 400, SHMBUS_LOSSY)
SWEEP_LISTENER(receive_large_lossy, RECEIVE, 17000, SHMBUS_LOSSY)
SWEEP_LISTENER(next_event, NEXT_EVENT, 8, 0)
