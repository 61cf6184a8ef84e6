/* A sender is halted. It delays nobody, and its post arrives whole and once, or not at all. */
#include "sweep.h"

SWEEP_SUITE(halted_post);

#define VICTIMS_NUMBER UINT64_C(1000000)
#define LAPPING_POSTS (RING_POSTS + 100)

static enum { PLAIN, FORMATTED, GAP, BATCH, RESERVED, DIRECT } way;
static size_t size;
/* Whether the victim has a block and a limit already. */
static bool warmed;
/* Handles that the recipient watches besides. Enough of them give its doorbell fine bits. */
static int idle_handles;
static struct shmbus *recipient;
static struct shmbus_channel *sender, *listener;

/* What one listener has had. */
struct tally {
	uint64_t others;
	unsigned victims;
	uint64_t victims_sequence;
};

static void set_up(void)
{
	recipient = open_bus();
	for (int i = 0; i < idle_handles; i++)
		must_succeed(shmbus_channel_watch(open_channel(recipient, "idle", 0), NULL));
	if (way != DIRECT) {
		must_succeed(shmbus_channel_watch(open_channel(recipient, "news", 0), NULL));
		listener = open_channel(open_bus(), "news", 0);
	}
}

static void victim(void *)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *channel = open_channel(bus, "news", SHMBUS_POST_ONLY);
	void *data = g_malloc(size), *room;

	fill_pattern(data, size, VICTIMS_NUMBER);
	if (warmed)
		must_succeed(shmbus_post(channel, data, size, 0));
	sweep_pause();
	trace_begin();
	if (way == PLAIN) {
		must_succeed(shmbus_post(channel, data, size, PATIENCE));
	} else if (way == FORMATTED) {
		must_succeed(shmbus_post_as(channel, SHMBUS_CLONE, data, size, PATIENCE));
	} else if (way == GAP) {
		must_succeed(shmbus_post_gap(channel, VICTIMS_NUMBER, PATIENCE));
	} else if (way == BATCH) {
		must_succeed(shmbus_post_batch(
			channel, (struct shmbus_payload[]){ { data, size }, { data, size } }, 2,
			PATIENCE));
	} else if (way == RESERVED) {
		must_succeed(shmbus_reserve(channel, size, PATIENCE, &room));
		memcpy(room, data, size);
		must_succeed(shmbus_commit(channel, size, PATIENCE));
	} else {
		must_succeed(shmbus_send(bus, shmbus_client_id(recipient), data, size, PATIENCE));
	}
	trace_end();
	say(0);
	g_free(data);
}

static void before(struct child *)
{
	if (warmed) {
		receive(listener);
		expect_event(recipient, SHMBUS_EVENT_MESSAGE);
	}
	/* Not for a direct message, so that the victim is the one to make the inbox. */
	if (way != DIRECT) {
		must(shmbus_event_fd(recipient) >= 0);
		expect_no_event(recipient);
	}
}

static size_t others_size(uint64_t number)
{
	return number % 512 ? 8 + number % 2 * 56 : size;
}

static void count(struct tally *tally, const struct shmbus_message *message)
{
	if (message->lost || *(const uint64_t *)message->data == VICTIMS_NUMBER) {
		must(way == GAP ? message->lost == VICTIMS_NUMBER
				: message->size == size &&
					  has_pattern(message->data, size, VICTIMS_NUMBER));
		must(message->format == (way == FORMATTED ? SHMBUS_CLONE : SHMBUS_PLAIN));
		must(message->index == tally->victims++);
		tally->victims_sequence = message->sequence;
	} else {
		must(message->size == others_size(tally->others) &&
		     message->format == SHMBUS_PLAIN);
		must(has_pattern(message->data, message->size, tally->others++));
	}
}

static void drain(struct tally tallies[2])
{
	struct shmbus_event event;
	int rc;

	while ((rc = shmbus_next_event(recipient, &event, 0)) == 0)
		count(&tallies[0], &event.message);
	must(rc == -EAGAIN);
	while (way != DIRECT &&
	       ((rc = shmbus_receive(listener, &event.message, 0)) == 0 || rc == -EOVERFLOW))
		count(&tallies[1], &event.message);
	must(rc == -EAGAIN);
}

static void judge(enum fate fate)
{
	unsigned whole = way == BATCH ? 2 : 1;
	struct tally tallies[2] = {};
	struct child *child;

	if (way == DIRECT)
		must_succeed(shmbus_peer_open(open_bus(), shmbus_client_id(recipient), &sender));
	else
		sender = disown(open_channel(open_bus(), "news", SHMBUS_POST_ONLY));
	for (uint64_t number = 0; number < LAPPING_POSTS; number++) {
		must_succeed(post_pattern(sender, others_size(number), number, 0));
		/* Whatever the victim has done to the wake-up, the next post makes up for it. */
		must(number || is_readable(shmbus_event_fd(recipient), 0));
		if (number % 2048 == 0)
			drain(tallies);
	}
	child = sweep_resume();
	if (child)
		hear(child);
	drain(tallies);
	must(tallies[0].others == LAPPING_POSTS);
	must(tallies[0].victims == whole || (fate != STOPPED && tallies[0].victims == 0));
	must(way == DIRECT ||
	     (tallies[1].others == LAPPING_POSTS && tallies[1].victims == tallies[0].victims &&
	      tallies[1].victims_sequence == tallies[0].victims_sequence));
	shmbus_channel_close(sender);
}

#define SWEEP_POST(name, how, bytes, is_warmed)                                                    \
	Test(halted_post, name)                                                                    \
	{                                                                                          \
		way = how;                                                                         \
		size = bytes;                                                                      \
		warmed = is_warmed;                                                                \
		sweep(&(struct scenario){ 0, set_up, victim, before, judge });                     \
	}

SWEEP_POST(post_inline, PLAIN, 8, true)
SWEEP_POST(post_small, PLAIN, 64, true)
SWEEP_POST(post_first, PLAIN, 64, false)
SWEEP_POST(post_large, PLAIN, 17000, true)
SWEEP_POST(post_formatted, FORMATTED, 8, true)
SWEEP_POST(post_gap, GAP, 8, true)
SWEEP_POST(post_batch, BATCH, 24, true)
SWEEP_POST(reserve_and_commit, RESERVED, 64, true)
SWEEP_POST(send_direct, DIRECT, 64, false)

Test(halted_post, post_to_a_crowded_client)
{
	size = 8;
	warmed = true;
	idle_handles = 520;
	sweep(&(struct scenario){ 0, set_up, victim, before, judge });
}
