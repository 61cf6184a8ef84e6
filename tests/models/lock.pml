/*
 * Granting, releasing, giving up, stealing and reaping: lib/lock/{state,lock,links,queue,wait}.c.
 *
 * There are never two holders, tokens rise, waiters are granted in order, the counts match the
 * seats, no waiter is stuck, and none of the code's reports of damage is ever made. A killed
 * process runs on between its death notice and its fence.
 *
 * pair_load() is one step, and so is client_is_gone(), since a slot is not used again here. Left
 * out: reuse of seats and names, a handle that changes its mode, `previous`, tickets, summonses, a
 * timeout of 0, the last queue_settle() before a timeout, and the shorter form of a retaken hold.
 *
 * A link either fails its check or gives what that check proves, and each way is tried.
 *
 * Scenes of three are coarse: from lock_read() to the CAS that it leads to is one step unless there
 * is a change to apply, and a few other pairs of accesses are too. Each such place is a fine_step.
 */
#define BELLS 3
#define DYING_PROCESSES_RUN

#define IDLE 0
#define WAITING 1
#define HELD 2
#define THEFT 3
#define status_of(stamp, phase) ((stamp) << 2 | ((phase) == THEFT -> HELD : (phase)))
#define stamp_of(status) ((status) >> 2)
#define phase_of(status) ((status) & 3)

typedef LockState {
	byte stamp;
	unsigned holders : 2;
	unsigned waiters : 2;
	bit exclusive;
	unsigned phase : 2;
	unsigned seat : 2
};
typedef Seat { byte status; byte news; byte blocker = 3 };
LockState state;
Seat seats[3];
byte stolen_at;

/* What a process does: so many acquires, each followed by a release. */
typedef Role { unsigned rounds : 2; bit shared; bit steals; bit gives_up };
Role roles[3];
/* So many processes first run one after the other, each until it holds or sleeps. */
byte staged;

/* For the checks alone. `acts`: its acquire has returned, and it has not begun to release. */
typedef Truth { byte status; bit robbed; bit acts };
Truth truth[3];
byte highest_token, highest_exclusive_token;
hidden byte two_holders, token_fell, overtaken, miscounted, false_damage, wrong_verdict;

#define conflict(p, q) (p != q && !(roles[p].shared && roles[q].shared))
#define truly_holds(p) (phase_of(truth[p].status) == HELD && !truth[p].robbed)
#define truly_waits(p) (phase_of(truth[p].status) == WAITING)
#define is_ahead(q, p) \
	(truly_waits(q) && is_alive(q) && (!truly_waits(p) || truth[q].status < truth[p].status))
#define precedes(q, p) (truly_waits(q) && truth[q].status < truth[p].status)
#define blocks(q, p) (conflict(p, q) && (truly_holds(q) && !is_gone(q) || is_ahead(q, p)))
#define sleeps_rightly(p) (truly_waits(p) && (blocks(0, p) || blocks(1, p) || blocks(2, p)))

#include "processes.pml"

/* The planted bugs. */
hidden byte WRITER_JOINS_READERS, LATE_HELPER_STORES, HOLD_ENDS_AT_NOTICE;
hidden byte BLOCKED_NOT_WOKEN, NEWCOMER_IGNORES_QUEUE, THEFT_WAKES_NOBODY;

#define is_thief(p) roles[p].steals
#define fits(p) (!seen.holders || (roles[p].shared || WRITER_JOINS_READERS) && !seen.exclusive)

inline pause()
{
	process[me].held_back = staged > 0;
	step
}

inline forget_state()
{
	seen.stamp = 0; seen.holders = 0; seen.waiters = 0;
	seen.exclusive = 0; seen.phase = 0; seen.seat = 0
}

inline copy_state()
{
	seen.stamp = state.stamp; seen.holders = state.holders; seen.waiters = state.waiters;
	seen.exclusive = state.exclusive; seen.phase = state.phase; seen.seat = state.seat
}

#define raise_to(word, value) word = (word < value -> value : word)
#define latest status_of(seen.stamp, seen.phase)

inline apply()
{
	if
	:: seats[seen.seat].status < latest ->
		if
		:: seen.phase == THEFT && stolen_at < seen.stamp ->
			step;
			raise_to(stolen_at, seen.stamp)
		:: else
		fi;
		if
		:: seen.phase >= HELD && seats[seen.seat].news < seen.stamp ->
			fine_step;
			raise_to(seats[seen.seat].news, seen.stamp)
		:: else
		fi;
		step;
		if
		:: LATE_HELPER_STORES -> seats[seen.seat].status = latest
		:: else -> raise_to(seats[seen.seat].status, latest)
		fi
	:: else
	fi
}

inline lock_read()
{
	forget_state();
	step;
	copy_state();
	apply()
}

/* lock_commit() of a change that puts `whose` seat into `entered`. It becomes `seen`. */
inline commit(whose, entered)
{
	fine_step;
	ok = state.stamp == seen.stamp;
	if
	:: ok ->
		d_step {
			state.stamp++;
			state.seat = whose;
			state.phase = entered;
			forbid(overtaken, entered == HELD &&
			       (is_ahead(0, whose) || is_ahead(1, whose) || is_ahead(2, whose)));
			for (each : 0 .. PROCESSES - 1) {
				truth[each].robbed = truth[each].robbed ||
						     entered == THEFT && truly_holds(each)
			};
			truth[whose].status = status_of(state.stamp, entered);
			truth[whose].robbed = false
		};
		skip
	:: else
	fi
}

inline count(held, waiting)
{
	state.holders = held;
	state.waiters = waiting;
	forbid(miscounted, state.holders != truly_holds(0) + truly_holds(1) + truly_holds(2) ||
			   state.waiters != truly_waits(0) + truly_waits(1) + truly_waits(2));
	copy_state()
}

/* lock_is_active(), into `ok`. `known_theft` is the stamp of the state if that is a theft. */
#define theft_seen (seen.phase == THEFT -> seen.stamp : 0)
inline is_active(asked, known_theft)
{
	step_unless(phase_of(asked) != HELD || known_theft || !anyone(is_thief) || coarse);
	ok = phase_of(asked) == WAITING ||
	     phase_of(asked) == HELD && stamp_of(asked) >= (known_theft -> known_theft : stolen_at)
}

/* queue_is_abandoned(), into `ok`. */
inline is_abandoned(p, asked)
{
	step_unless(p == me || fate_is_settled(p));
	ok = p != me && (phase_of(asked) == WAITING || HOLD_ENDS_AT_NOTICE ->
			 !is_alive(p) : is_gone(p))
}

/* `ok` is false for -ESTALE. */
inline end_request(p, asked)
{
	do
	:: lock_read();
		fine_step;
		ok = seats[p].status == asked;
		if
		:: ok -> theft = theft_seen; is_active(asked, theft); theft = 0
		:: else
		fi;
		if
		:: !ok -> break
		:: else
		fi;
		forbid(false_damage, stamp_of(asked) > seen.stamp);
		commit(p, IDLE);
		if
		:: ok ->
			count(seen.holders - (phase_of(asked) == HELD),
			      seen.waiters - (phase_of(asked) == WAITING));
			apply();
			break
		:: else
		fi
	od;
	forget_state()
}

/* The blocker that the links give waiter `w`, or 3. */
#define in_way(p, w) (conflict(p, w) && truly_waits(p) && precedes(p, w))
#define is_nearer(q, p, w) (in_way(q, w) && precedes(p, q))
#define only_holders_bar(w) (!in_way(0, w) && !in_way(1, w) && !in_way(2, w))
#define is_nearest(p, w) \
	(in_way(p, w) && !is_nearer(0, p, w) && !is_nearer(1, p, w) && \
	 !is_nearer(2, p, w) || truly_holds(p) && only_holders_bar(w))
#define nearest(w) \
	(is_nearest(0, w) -> 0 : \
	 (is_nearest(1, w) -> 1 : (is_nearest(2, w) -> 2 : 3)))

/* links_leave() for a dead waiter at `seat`. Of three processes, it blocks at most one other. */
#define follows_dead(w) (w != me && truly_waits(w) && seats[w].blocker == seat)
inline mend_links()
{
	step_unless(!ok || phase_of(found) != WAITING || !anyone(follows_dead));
	if
	:: ok && phase_of(found) == WAITING && follows_dead(3 - me - seat) ->
		seats[3 - me - seat].blocker = nearest(3 - me - seat);
		bell_ring(3 - me - seat)
	:: ok && phase_of(found) == WAITING && truly_waits(me) && seats[me].blocker == seat ->
		seats[me].blocker = nearest(me)
	:: true
	fi
}

inline sweep()
{
	for (seat : 0 .. PROCESSES - 1) {
		step_unless(!roles[seat].rounds || coarse && seat == me);
		found = seats[seat].status;
		found = (stamp_of(found) > as_of -> IDLE : found);
		is_active(found, as_of_theft);
		if
		:: ok ->
			is_abandoned(seat, found);
			if
			:: ok -> end_request(seat, found); mend_links()
			:: !ok && phase_of(found) == WAITING &&
			   (!head_status || found < head_status) ->
				head = seat;
				head_status = found
			:: else
			fi
		:: else
		fi;
		found = 0;
		ok = false
	};
	seat = 0;
	as_of = 0;
	as_of_theft = 0
}

/* try_grant() until it is not -EAGAIN. `ok`: whether queue_settle() goes round again. */
inline grant_head()
{
	do
	:: lock_read();
		fine_step;
		if
		:: seats[head].status != head_status -> ok = true; break
		:: seats[head].status == head_status && !fits(head) -> ok = false; break
		:: else
		fi;
		commit(head, HELD);
		if
		:: ok ->
			state.exclusive = !roles[head].shared;
			count(seen.holders + 1, seen.waiters - 1);
			apply();
			forget_state();
			head_status = 0;
			bell_ring(head);
			ok = roles[head].shared;
			break
		:: else
		fi
	od
}

inline settle()
{
	do
	:: ok = false;
		lock_read();
		if
		:: seen.holders || seen.waiters ->
			as_of = seen.stamp;
			as_of_theft = theft_seen;
			forget_state();
			sweep();
			if
			:: head_status -> grant_head()
			:: else
			fi
		:: else
		fi;
		forget_state();
		head = 0;
		head_status = 0;
		if
		:: !ok -> break
		:: else
		fi
	od
}

inline settle_and_wake()
{
	settle();
	step;
	if
	:: state.waiters && !BLOCKED_NOT_WOKEN ->
		for (seat : 0 .. PROCESSES - 1) {
			step_unless(seat == me || !roles[seat].rounds);
			if
			:: phase_of(seats[seat].status) == WAITING ->
				fine_step;
				if
				:: seats[seat].blocker == me -> bell_ring(seat)
				:: else
				fi
			:: else
			fi
		};
		seat = 0
	:: else
	fi
}

#define is_first(p) \
	(truly_waits(p) && seats[p].status == truth[p].status && is_alive(p) && \
	 !precedes(0, p) && !precedes(1, p) && !precedes(2, p))

/* queue_pass_on() for as long as the links serve. `ok`: whether settle_and_wake() is still due. */
inline pass_on_by_links()
{
	do
	:: fine_step;
		if
		:: is_first(0) -> head = 0
		:: is_first(1) -> head = 1
		:: is_first(2) -> head = 2
		:: true -> break
		fi;
		head_status = seats[head].status;
		grant_head();
		forget_state();
		if
		:: !ok && head_status && !BLOCKED_NOT_WOKEN ->
			fine_step;
			if
			:: seats[head].blocker == me -> bell_ring(head)
			:: else
			fi
		:: else
		fi;
		ok = ok && (head_status || state.waiters);
		head = 0;
		head_status = 0;
		if
		:: !ok -> break
		:: else
		fi
	od
}

/* links_leave() where it serves. `ok`: whether queue_pass_on() is due. */
inline leave_by_links()
{
	for (seat : 0 .. PROCESSES - 1) {
		step_unless(seat == me || !roles[seat].rounds);
		if
		:: truly_waits(seat) && seats[seat].blocker == me && !BLOCKED_NOT_WOKEN ->
			seats[seat].blocker = nearest(seat);
			bell_ring(seat)
		:: else
		fi
	};
	seat = 0;
	fine_step;
	ok = state.waiters > 0
}

/* take_or_queue(). `mine` becomes the seat's new status. */
inline take_or_queue()
{
	do
	:: lock_read();
		if
		:: (!seen.waiters || NEWCOMER_IGNORES_QUEUE) && fits(me) ->
			commit(me, HELD);
			if
			:: ok ->
				state.exclusive = !roles[me].shared;
				count(seen.holders + 1, seen.waiters);
				mine = latest;
				forget_state();
				step;
				seats[me].status = mine;
				break
			:: else
			fi
		:: else ->
			commit(me, WAITING);
			if
			:: ok ->
				count(seen.holders, seen.waiters + 1);
				if
				:: seats[me].blocker = nearest(me)
				:: seats[me].blocker = 3
				fi;
				mine = latest;
				apply();
				break
			:: else
			fi
		fi
	od;
	forget_state()
}

inline steal()
{
	settle();
	do
	:: lock_read();
		commit(me, THEFT);
		if
		:: ok -> break
		:: else
		fi
	od;
	state.exclusive = true;
	count(1, seen.waiters);
	mine = latest;
	apply();
	forget_state();
	for (seat : 0 .. PROCESSES - 1) {
		if
		:: seat != me && !THEFT_WAKES_NOBODY -> bell_ring(seat)
		:: else
		fi
	};
	seat = 0
}

/* queue_find_blocker(), into `head` and `head_status`. No scene has a choice among holders. */
#define rank(status) ((status) + (phase_of(status) == WAITING -> 256 : 0))
inline find_blocker()
{
	lock_read();
	theft = theft_seen;
	forget_state();
	for (seat : 0 .. PROCESSES - 1) {
		if
		:: conflict(seat, me) && roles[seat].rounds ->
			step;
			found = seats[seat].status;
			is_active(found, theft);
			if
			:: ok && rank(found) > rank(head_status) &&
			   (phase_of(found) == HELD || found < mine) ->
				head = seat;
				head_status = found
			:: else
			fi;
			found = 0;
			ok = false
		:: else
		fi
	};
	seat = 0;
	theft = 0
}

/* wait_is_blocked(), into `ok`. */
inline is_blocked()
{
	lock_read();
	theft = theft_seen;
	forget_state();
	fine_step;
	ok = seats[me].status == mine;
	step_unless(!ok || coarse);
	ok = ok && seats[head].status == head_status;
	if
	:: ok -> is_active(head_status, theft)
	:: else
	fi;
	theft = 0;
	if
	:: ok -> is_abandoned(head, head_status); ok = !ok
	:: else
	fi
}

/* links_find_blocker(), into `head` and `head_status`. */
inline keep_blocker()
{
	head = seats[me].blocker;
	if
	:: head != 3 ->
		lock_read();
		forget_state();
		fine_step;
		head_status = seats[head].status;
		step_unless(!anyone(is_thief) || coarse);
		ok = conflict(head, me) &&
		     (phase_of(head_status) == WAITING -> head_status < mine :
		      phase_of(head_status) == HELD && stamp_of(head_status) > stolen_at);
		if
		:: ok -> is_abandoned(head, head_status); ok = !ok
		:: else
		fi;
		head = (ok -> head : 0);
		head_status = (ok -> head_status : 0);
		ok = false
	:: else -> head = 0
	fi
}

#define bars_me(p) \
	(conflict(p, me) && truly_holds(p) && seats[p].status == truth[p].status && !is_gone(p))

inline sleep_once()
{
	keep_blocker();
	if
	/* links_find_blocking_holder(). */
	:: !head_status && only_holders_bar(me) && anyone(bars_me) ->
		head = (bars_me(0) -> 0 : (bars_me(1) -> 1 : 2));
		head_status = seats[head].status;
		fine_step;
		seats[me].blocker = head
	:: !head_status ->
		began = state.stamp;
		settle();
		find_blocker();
		fine_step;
		seats[me].blocker = (head_status -> head : seats[me].blocker)
	:: else
	fi;
	began = (head_status -> 0 : began);
	fine_step;
	if
	:: seats[me].status == mine && !head_status ->
		fine_step;
		forbid(false_damage, state.stamp == began && is_alive(me))
	:: seats[me].status == mine && head_status ->
		bell_arm(me);
		is_blocked();
		step_unless(!ok || fate_is_settled(head));
		if
		:: ok && (is_alive(head) || phase_of(head_status) == HELD) ->
			ok = !is_alive(head);
			head_status = 0;
			if
			:: sleep(me, head, ok)
			:: roles[me].gives_up ->
				forget_sample(me);
				head = 0;
				expired = true;
				pause()
			fi
		:: else
		fi
	:: else
	fi;
	forget_sample(me);
	began = 0; head = 0; head_status = 0; ok = false
}

/* wait_read_grant(). Only a dying process can have had its request ended by another. */
inline read_grant()
{
	fine_step;
	mine = status_of(seats[me].news, HELD);
	fine_step;
	forbid(false_damage, seats[me].status != mine && is_alive(me));
	mine = (seats[me].status == mine -> mine : IDLE)
}

/* wait_for_grant(). It leaves `mine` HELD, or else what withdraw() is to end. */
inline wait_for_grant()
{
	do
	:: fine_step;
		if
		:: seats[me].status != mine -> expired = false; read_grant(); break
		:: seats[me].status == mine && !expired -> fine_step; sleep_once()
		:: roles[me].gives_up && !staged -> expired = false; break
		fi
	od
}

/* wait_withdraw(), up to its commit. `ok`: whether it made one. */
inline withdraw()
{
	do
	:: end_request(me, mine);
		if
		:: !ok && phase_of(mine) == WAITING -> read_grant()
		:: else -> break
		fi
	od
}

#define acts_beside_me(p) (truth[p].acts && !truth[p].robbed && conflict(p, me))

inline hold()
{
	if
	:: !truth[me].robbed ->
		forbid(two_holders, anyone(acts_beside_me));
		forbid(token_fell, stamp_of(mine) <=
				   (roles[me].shared -> highest_exclusive_token : highest_token));
		raise_to(highest_token, stamp_of(mine));
		raise_to(highest_exclusive_token, (roles[me].shared -> 0 : highest_token))
	:: else
	fi;
	truth[me].acts = true;
	process[me].outside = true;
	pause();
	truth[me].acts = false;
	process[me].outside = false
}

/* release(), up to its queue_pass_on(). `ok`: whether that is due. */
inline release()
{
	do
	:: lock_read();
		step_unless(!anyone(is_thief) || coarse);
		if
		:: stamp_of(mine) < stolen_at ->
			forbid(wrong_verdict, !truth[me].robbed);
			ok = false;
			break
		:: else
		fi;
		commit(me, IDLE);
		if
		:: ok ->
			count(seen.holders - 1, seen.waiters);
			mine = latest;
			ok = seen.waiters > 0;
			forget_state();
			step;
			seats[me].status = mine;
			break
		:: else
		fi
	od;
	forget_state()
}

active [PROCESSES] proctype client()
{
	LockState seen;
	/* The status of its own request, and of the seat that a walk has come to. */
	byte mine, found;
	byte round, seat, head, head_status, as_of, as_of_theft, theft, began;
	bit ok, expired;

	atomic {
		step;
		process[me].outside = false;
		for (round : 1 .. roles[me].rounds) {
			if
			:: roles[me].steals -> steal()
			:: else -> take_or_queue()
			fi;
			ok = false;
			if
			:: phase_of(mine) == WAITING -> wait_for_grant()
			:: else
			fi;
			if
			:: phase_of(mine) == HELD -> hold(); release()
			:: phase_of(mine) == WAITING -> withdraw()
			:: else
			fi;
			if
			:: ok && phase_of(mine) == WAITING -> mine = 0; leave_by_links()
			:: ok && phase_of(mine) == WAITING -> mine = 0; settle_and_wake(); ok = false
			:: else -> mine = 0
			fi;
			if
			:: ok -> pass_on_by_links()
			:: else
			fi;
			if
			:: ok -> settle_and_wake()
			:: else
			fi
		};
halted:
		forget_state();
		mine = 0; found = 0; round = 0; seat = 0; head = 0; head_status = 0; as_of = 0;
		theft = 0; began = 0; ok = false; expired = false; as_of_theft = 0;
		truth[me].acts = false;
		process[me].outside = true;
		process[me].finished = true;
		false
	}
}

inline stage()
{
	do
	:: atomic { staged && can_run(actor) -> turn[actor]!RUN }
	:: atomic { staged && !can_run(actor) -> actor++; staged-- }
	:: atomic {
		!staged ->
		for (actor : 0 .. PROCESSES - 1) { process[actor].held_back = false };
		break
	}
	od
}

#define WRITER(p) roles[p].rounds = 1
#define READER(p) WRITER(p); roles[p].shared = true
#define QUITTER(p) WRITER(p); roles[p].gives_up = true
#define THIEF(p) WRITER(p); roles[p].steals = true

hidden byte two_writers, quitter, thief, second_round, holder_dies, waiter_dies;
hidden byte two_readers, quitter_between_readers, thief_dies, quitter_in_line;

inline set_scene()
{
	choose(two_writers);
	choose(quitter);
	choose(thief);
	choose(second_round);
	choose(holder_dies);
	choose(waiter_dies);
	choose(two_readers);
	choose(quitter_between_readers);
	choose(thief_dies);
	choose(quitter_in_line);
	if
	/* Two processes, with every access a step. Either dies. */
	:: two_writers -> WRITER(0); WRITER(1); mortal = 3
	:: quitter -> WRITER(0); QUITTER(1); mortal = 3
	:: thief -> WRITER(0); THIEF(1); mortal = 3
	/* A helper can resume after the seat has moved on to its next request. */
	:: second_round -> roles[0].rounds = 2; roles[1].rounds = 2
	/* Three processes. To begin with the first holds, and one or both of the others wait. */
	:: else ->
		coarse = true;
		staged = 2;
		if
		:: holder_dies -> WRITER(0); WRITER(1); WRITER(2); mortal = 1
		:: waiter_dies -> WRITER(0); WRITER(1); WRITER(2); mortal = 2
		:: two_readers -> WRITER(0); READER(1); READER(2); mortal = 1; staged = 3
		:: quitter_between_readers -> READER(0); QUITTER(1); READER(2)
		:: thief_dies -> WRITER(0); WRITER(1); THIEF(2); mortal = 4
		:: quitter_in_line -> WRITER(0); QUITTER(1); WRITER(2); mortal = 1; staged = 3
		fi
	fi
}

init
{
	byte actor;

	atomic {
		plant_shared_bugs();
		choose(LATE_HELPER_STORES);
		choose(HOLD_ENDS_AT_NOTICE);
		choose(WRITER_JOINS_READERS);
		choose(BLOCKED_NOT_WOKEN);
		choose(NEWCOMER_IGNORES_QUEUE);
		choose(THEFT_WAKES_NOBODY);
		set_scene()
	};
	stage();
	rule()
}
