/*
 * ring_tail() of lib/channel/ring.c, load by load, while senders lap a ring of four. It must give
 * what the tail was at some moment during the call, and never report damage. It only reads, so its
 * death is of no account, and a stop is any run of the senders' steps.
 */
#include "verdict.pml"

#define RING_SIZE 4
#define POSTS 14
#define lap_of(position) ((position) / RING_SIZE + 1)
#define is_filled(position) (laps[(position) % RING_SIZE] >= lap_of(position))
#define max(a, b) ((a) > (b) -> (a) : (b))

byte laps[RING_SIZE];
byte tail, shared_head;
hidden byte wrong_tail, false_damage;
hidden byte HEAD_NOT_READ_AGAIN, LAPPED_IS_UNFILLED;
#define looks_filled(position) \
	(is_filled(position) && \
	 !(LAPPED_IS_UNFILLED && laps[(position) % RING_SIZE] > lap_of(position)))

/* A survey raises the head to a tail that it saw, and only then may a sender go a lap past that. */
active proctype senders()
{
	do
	:: d_step {
		tail < POSTS && tail < shared_head + RING_SIZE ->
		laps[tail % RING_SIZE] = lap_of(tail);
		tail++
	}
	:: d_step { shared_head < tail -> shared_head++ }
	od
}

active proctype seeker()
{
	byte first, head, low, high, stride = 1;

	choose(HEAD_NOT_READ_AGAIN);
	choose(LAPPED_IS_UNFILLED);
	atomic {
		first = tail;
		select(low : 0 .. first) /* known */
	};
	atomic {
		head = shared_head;
		low = max(low, head);
		high = low
	};
	do
	:: looks_filled(high) ->
		atomic {
			if
			:: high - head >= RING_SIZE ->
				forbid(false_damage, shared_head == head || HEAD_NOT_READ_AGAIN);
				head = shared_head;
				high = max(high, head - 1);
				stride = 1
			:: else
			fi;
			low = high + 1;
			high = high + stride;
			stride = stride * 2
		}
	:: else -> break
	od;
	do
	:: d_step {
		low < high ->
		if
		:: looks_filled((low + high) / 2) -> low = (low + high) / 2 + 1
		:: else -> high = (low + high) / 2
		fi
	}
	:: else -> break
	od;
	forbid(wrong_tail, high < first || high > tail)
}
