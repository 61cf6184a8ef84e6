/* One is halted in what only crowds bring about. The others, and its slot's next owner, go on. */
#include "sweep.h"

SWEEP_SUITE(halted_in_crowd);

/* Up to these, a doorbell has no fine bits, and a search for a seat starts from the first. */
#define COARSE_SOURCES 512
#define SHORT_LIST 64

static struct shmbus *bus;
static struct shmbus_channel *sender;

static struct shmbus_channel *watch(struct shmbus *own, const char *name)
{
	struct shmbus_channel *channel = open_channel(own, name, 0);

	must_succeed(shmbus_channel_watch(channel, NULL));
	return channel;
}

static void open_sender(void)
{
	bus = open_bus();
	sender = open_channel(bus, "news", SHMBUS_POST_ONLY);
}

static void widen_doorbell(void *)
{
	struct shmbus *own = open_bus();
	struct shmbus_channel *last = open_channel(own, "last", 0);
	struct shmbus_event event;
	int news = 0;

	/* This and the inbox are two. */
	watch(own, "news");
	/* With a message each they do not rest, so the sweep has no 500 armings to halt at. */
	for (int i = 2; i < COARSE_SOURCES; i++)
		watch(own, "busy");
	post_text(open_channel(own, "busy", SHMBUS_POST_ONLY), "x");
	expect_event(own, SHMBUS_EVENT_MESSAGE);
	await_other_threads_asleep();
	trace_begin();
	must_succeed(shmbus_channel_watch(last, NULL));
	trace_end();
	await_cue();
	while (shmbus_next_event(own, &event, 0) == 0)
		news += event.message.size == strlen("news");
	say(news);
}

static void judge_doorbell(enum fate)
{
	struct child *child;

	post_text(sender, "news");
	child = sweep_resume();
	if (child) {
		tell(child);
		must(hear(child) == 1);
		must(await_exit(child) == 0);
	}
	/* One of these gets the victim's slot. */
	for (int i = 0; i < 2; i++) {
		struct shmbus *heir = open_bus();

		watch(heir, "news");
		post_text(sender, "news");
		must_succeed(shmbus_next_event(heir, &(struct shmbus_event){}, 0));
	}
}

Test(halted_in_crowd, widen_doorbell)
{
	sweep(&(struct scenario){ 0, open_sender, widen_doorbell, NULL, judge_doorbell });
}

static void fill_seats(void)
{
	open_sender();
	for (int i = 0; i < SHORT_LIST + 1; i++)
		open_channel(bus, "news", SHMBUS_POST_ONLY);
}

static void take_far_seat(void *)
{
	struct shmbus *own = open_bus();

	trace_begin();
	open_channel(own, "news", SHMBUS_POST_ONLY);
	trace_end();
	say(0);
	stay();
}

static void count_senders(void *count, const struct shmbus_channel_info *channel)
{
	*(size_t *)count += channel->post_only_count;
}

static void judge_seats(enum fate)
{
	struct child *child;
	size_t count = 0;

	for (int i = 0; i < SHORT_LIST; i++)
		open_channel(bus, "news", SHMBUS_POST_ONLY);
	child = sweep_resume();
	if (child)
		hear(child);
	open_channel(bus, "news", SHMBUS_POST_ONLY);
	must_succeed(shmbus_channel_query(bus, count_senders, &count));
	must(count == 2 * SHORT_LIST + 3 + (size_t)(child != NULL));
}

Test(halted_in_crowd, take_a_far_seat)
{
	sweep(&(struct scenario){ 0, fill_seats, take_far_seat, NULL, judge_seats });
}

static struct shmbus_lock *holder;
static struct child *waiters[3];

/* The middle waiter is dead, and the one behind it is stopped, so that it cannot see to that. */
static void break_queue(void)
{
	static const char *const pictures[] = { "Xx", "Xxx", "Xxxx" };

	bus = open_bus();
	acquire(holder = open_lock(bus, "l"), SHMBUS_EXCLUSIVE);
	for (size_t i = 0; i < G_N_ELEMENTS(waiters); i++) {
		waiters[i] = spawn_locker("l", SHMBUS_EXCLUSIVE);
		await_picture(bus, "l", pictures[i]);
		await_futex_sleep(waiters[i]->pid);
	}
	stop_child(waiters[2]);
	kill_child(waiters[1]);
}

/* It wants the dead one's seat. */
static void mend_queue(void *)
{
	struct shmbus *own = open_bus();

	trace_begin();
	open_lock(own, "l");
	trace_end();
	say(0);
	stay();
}

static void judge_queue(enum fate)
{
	struct shmbus_lock *last = open_lock(bus, "l");
	struct child *child;
	uint64_t token = 0;

	must_succeed(shmbus_lock_request(last, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL));
	child = sweep_resume();
	if (child)
		hear(child);
	resume_child(waiters[2]);
	must_succeed(shmbus_lock_release(holder));
	for (size_t i = 0; i < G_N_ELEMENTS(waiters); i += 2) {
		uint64_t next = hear_grant(waiters[i]).token;

		must(next > token);
		token = next;
		tell(waiters[i]);
	}
	must(expect_event(bus, SHMBUS_EVENT_GRANTED).grant.token > token);
}

Test(halted_in_crowd, end_a_dead_waiter)
{
	sweep(&(struct scenario){ 0, break_queue, mend_queue, NULL, judge_queue });
}
