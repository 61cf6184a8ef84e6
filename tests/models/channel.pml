/*
 * Posting, listening and waking: lib/channel/{post,ring,pressure,receive}.c, on a ring of two.
 *
 * Listeners join at any moment and are lossless. Each must get, in order and once, every post from
 * its start on. Nobody may sleep through what they are waiting for.
 *
 * pair_load() is one step, and so is ring_tail(), whose contract tail.pml checks. Left out: payload
 * blocks, lossy and overrun handles, echoes, closing, summonses, and the wrap of the lap.
 */
#define RING_SIZE 2
#define POSTS_MAX 4
#define NO_POSITION 255

/* Each process has a seat, with a bell. */
#define BELLS 4
#define POSTED 3

#define lap_of(position) ((position) / RING_SIZE + 1)
#define entry(position) ring[(position) % RING_SIZE]
#define holds_back(p) (seats[p].listens && is_alive(p) && tail >= seats[p].cursor + RING_SIZE)
#define is_full (holds_back(0) || holds_back(1) || holds_back(2))
#define sleeps_rightly(p) (posts[p] && is_full || !posts[p] && seats[p].cursor == tail)

typedef Entry { byte lap; byte value };
typedef Seat { bit listens; byte cursor; byte wake_at = NO_POSITION };
Entry ring[RING_SIZE];
Seat seats[3];

/* How many posts each process makes. One that makes none listens. */
byte posts[3];

/* For the checks alone: the posts in the order of their CASes. */
byte history[POSTS_MAX];
byte tail;
hidden byte lost_post, wrong_post;

#include "processes.pml"

/* The planted bugs. */
hidden byte LAP_NOT_CHECKED, JOINS_AT_FIRST_TAIL, NO_LOOK_AFTER_ARMING;

inline survey()
{
	step;
	next = tail;
	slowest = next;
	slowest_seat = NOBODY;
	for (seat : 0 .. PROCESSES - 1) {
		step_unless(posts[seat] || seats[seat].listens);
		if
		:: seats[seat].listens ->
			step;
			cursor = seats[seat].cursor;
			step_unless(cursor >= slowest || fate_is_settled(seat));
			if
			:: cursor < slowest && is_alive(seat) ->
				slowest = cursor;
				slowest_seat = seat
			:: else
			fi;
			cursor = 0
		:: else
		fi
	};
	seat = 0
}

/* pressure_wait(), less the early looks and the first sleep, which ends by its timer. */
#define goal (next - RING_SIZE + 1)
inline await_listener()
{
	bell_arm(slowest_seat);
	step;
	if
	:: seats[slowest_seat].wake_at > goal -> seats[slowest_seat].wake_at = goal
	:: else
	fi;
	step;
	if
	:: seats[slowest_seat].cursor < goal -> sleep(slowest_seat, slowest_seat, false)
	:: else -> forget_sample(me)
	fi
}

inline await_entry()
{
	do
	:: survey();
		if
		:: slowest + RING_SIZE > next -> break
		:: else -> await_listener()
		fi
	od;
	limit = slowest + RING_SIZE;
	slowest = 0;
	slowest_seat = 0
}

#define sleeps_through_post(p) (!posts[p] && process[p].asleep && seats[p].cursor <= next)

inline publish(message)
{
	do
	:: next >= limit -> await_entry()
	:: else ->
		step;
		seen = entry(next).lap;
		free = (LAP_NOT_CHECKED -> seen != lap_of(next) : seen == lap_of(next) - 1);
		step_unless(!free);
		if
		:: free && entry(next).lap == seen ->
			entry(next).lap = lap_of(next);
			entry(next).value = message;
			history[tail] = message;
			forbid(wrong_post, next != tail);
			tail++;
			seen = 0;
			free = false;
			break
		:: else ->
			seen = 0;
			free = false;
			step;
			next = tail
		fi
	od;
	bell_ring(POSTED);
	/* Whatever a halted sender has done to the bell, a whole post makes up for it. */
	forbid(lost_wake_up, anyone(sleeps_through_post));
	next++
}

#define senders ((posts[0] > 0) | (posts[1] > 0) << 1 | (posts[2] > 0) << 2)

/* The code has no fence between the store and the load, so they may happen in either order. */
inline move_cursor()
{
	step;
	if
	:: seats[me].cursor = next;
		step;
		if
		:: next >= seats[me].wake_at ->
			step;
			seats[me].wake_at = NO_POSITION;
			bell_ring(me)
		:: else
		fi
	:: next < seats[me].wake_at ->
		step;
		seats[me].cursor = next;
		excused = (next >= seats[me].wake_at -> excused | senders : excused)
	fi
}

inline listen()
{
	next = tail;
	step;
	seats[me].cursor = next;
	step;
	seats[me].listens = true;
	step;
	next = (JOINS_AT_FIRST_TAIL -> next : tail);
	move_cursor()
}

inline receive()
{
	process[me].outside = true;
	do
	:: step;
		process[me].outside = false;
		if
		:: entry(next).lap != lap_of(next) - 1 -> break
		:: else
		fi;
		bell_arm(POSTED);
		step;
		if
		:: entry(next).lap != lap_of(next) - 1 && !NO_LOOK_AFTER_ARMING -> forget_sample(me)
		:: else -> sleep(POSTED, NOBODY, false)
		fi
	od;
	forbid(lost_post, entry(next).lap != lap_of(next));
	forbid(wrong_post, entry(next).value != history[next]);
	next++;
	move_cursor()
}

active [PROCESSES] proctype client()
{
	/* The position of its next post, or of its next receive. */
	byte next;
	byte limit, sent, seen, seat, cursor, slowest, slowest_seat;
	bit free;

	atomic {
		step;
		process[me].outside = false;
		if
		:: posts[me] ->
			for (sent : 1 .. posts[me]) {
				publish(me * POSTS_MAX + sent)
			}
		:: else ->
			listen();
			do
			:: receive()
			od
		fi;
halted:
		next = 0; limit = 0; sent = 0; seen = 0; seat = 0; cursor = 0; slowest = 0;
		slowest_seat = 0; free = false;
		process[me].outside = true;
		process[me].finished = true;
		false
	}
}

hidden byte two_senders, two_listeners;

inline set_scene()
{
	choose(two_senders);
	choose(two_listeners);
	if
	/* One sender can lap the other, and both can wait for the listener. Anyone dies. */
	:: two_senders -> posts[0] = 3; posts[1] = 1; mortal = 7
	/* The sender waits for either of two listeners. It or one of them dies. */
	:: two_listeners -> posts[0] = 3; mortal = 3
	fi
}

init
{
	atomic {
		plant_shared_bugs();
		choose(LAP_NOT_CHECKED);
		choose(JOINS_AT_FIRST_TAIL);
		choose(NO_LOOK_AFTER_ARMING);
		set_scene()
	};
	rule()
}
