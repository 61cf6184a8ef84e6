/* Each kind of damage that has once made a call crash or spin. The handles lead to the file. */
#include "channel/channel.h"
#include "lock/lock.h"
#include "service/caller.h"
#include "store/store.h"

/* The tests have their own. */
#undef KIB
#undef MIB
#include "service.h"
#include "store.h"
#include "test.h"

SUITE(damage);

/* As TEST(), but the bus is damaged for good. */
#define DAMAGE_TEST(name)                                                                          \
	static void name(void);                                                                    \
	TEST(damage, name)                                                                         \
	{                                                                                          \
		name();                                                                            \
		must_fail(shmbus_check(inspect_bus(), NULL, NULL), EUCLEAN, "damaged");            \
		must_succeed(unlink(bus_file()));                                                  \
	}                                                                                          \
	static void name(void)

/* No sweep ends a request that is newer than its lock. */
static struct shmbus_lock *open_behind_a_dead_holder_from_the_future(struct shmbus *bus)
{
	struct shmbus_lock *lock = open_lock(bus, "l");
	struct child *holder = spawn_locker("l", SHMBUS_EXCLUSIVE);
	uint64_t token = hear_grant(holder).token;
	struct lock_seat *seat;

	kill_child(holder);
	seat = (struct lock_seat *)(bus->client.segment.base + load(&lock->seat->seat.next));
	store(&seat->status, lock_status(token + 1000, LOCK_HELD));
	return lock;
}

DAMAGE_TEST(a_dead_holder_that_cannot_be_cleared_away_ends_the_wait)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *lock = open_behind_a_dead_holder_from_the_future(bus);

	must_fail(shmbus_lock_acquire(lock, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL), EUCLEAN,
		  "do not match");
	must_succeed(shmbus_lock_request(lock, SHMBUS_EXCLUSIVE, SHMBUS_FOREVER, NULL));
	cr_assert_eq(expect_event(bus, SHMBUS_EVENT_REFUSED).error, -EUCLEAN);
}

DAMAGE_TEST(a_lock_that_cannot_be_read_is_given_no_more_seats)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *lock = open_lock(bus, "l");
	long long before = bus_bytes();

	store(&lock->view.entry->state.version, UINT64_MAX);
	must_fail(shmbus_lock_open(bus, "l", &lock), EUCLEAN, "run out of tokens");
	cr_assert_leq(bus_bytes(), before + 64 * (long long)KIB);
}

DAMAGE_TEST(a_link_to_the_holder_of_another_lock_is_found_by_the_check)
{
	struct shmbus *bus = open_bus();
	struct shmbus_lock *lock = open_lock(bus, "l"), *other = open_lock(bus, "other");

	store32(&lock->view.entry->holder, (uint32_t)lock_seat_line(other->view, other->seat));
}

DAMAGE_TEST(a_doorbell_that_is_too_wide_loses_no_event)
{
	struct shmbus *bus = open_bus();

	must_succeed(shmbus_channel_watch(open_channel(bus, "news", 0), NULL));
	store32(&bus->client.slot->doorbell.width, 40);
	post_text(open_channel(bus, "news", SHMBUS_POST_ONLY), "x");
	expect_event(bus, SHMBUS_EVENT_MESSAGE);
}

DAMAGE_TEST(a_head_at_the_end_of_the_numbers_does_not_wrap)
{
	struct shmbus_channel *sender = open_channel(open_bus(), "news", SHMBUS_POST_ONLY);

	store(&sender->ring.shared->head, UINT64_MAX - 1);
	must_fail(shmbus_post(sender, "x", 1, SHMBUS_FOREVER), EUCLEAN, "more posts");
}

DAMAGE_TEST(a_ring_that_goes_back_behind_a_listener_ends_its_post)
{
	struct shmbus *bus = open_bus();
	struct shmbus_channel *member = open_channel(bus, "news", 0);
	struct shmbus_channel *sender = open_channel(bus, "news", SHMBUS_POST_ONLY);

	for (int i = 0; i < 2 * RING_POSTS; i++) {
		post_text(sender, "x");
		expect_text(member, "x");
	}
	store(&member->ring.shared->head, 0);
	store(&member->ring.entries[0].version, 0);
	must_fail(shmbus_post(member, "x", 1, 0), EUCLEAN, "belongs to no lap");
}

DAMAGE_TEST(a_store_whose_log_goes_back_ends_its_write)
{
	struct shmbus_store *writer = open_store(open_bus(), 0);

	set_text(writer, "k", "1");
	set_text(writer, "k", "2");
	store(&ring_entry(&writer->channel.ring, 0)->version, 0);
	store(&store_root(writer->index.self)->totals.version, 0);
	must_fail(shmbus_store_set(writer, "other", "", 0, NULL, 0, NULL), EUCLEAN, "parted");
}

TEST(damage, a_mailbox_whose_cursor_goes_back_is_not_due_for_ever)
{
	struct shmbus *bus = open_bus();
	struct shmbus_caller *caller = open_caller(bus);

	serve(open_bus(), (struct shmbus_service){ .handle = echo });
	start_call(caller, "x", OPTIONS());
	expect_reply(bus, "x", 0);
	store(&caller->replies->seat->cursor, 0);
	expect_no_event(bus);
}
