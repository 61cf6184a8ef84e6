/*
 * What the models share: processes that are run, stopped and killed, futexes, and lib/os/bell.
 *
 * A process is one atomic sequence that gives way at each `step`, which stands before each access
 * to shared memory. So the search stores one state per access, and none for private work. Memory
 * is sequentially consistent. A loop of a load and a CAS on one word is one step.
 *
 * Nobody may be left asleep with something to do, except once for each peer halted inside a call,
 * which is what the backstop is for. Names in capitals that are variables plant bugs.
 *
 * A model defines BELLS and sleeps_rightly(p), declares its three processes first, gives them the
 * label `halted`, and ends its `init` with rule().
 */
#include "verdict.pml"

#define PROCESSES 3
#define NOBODY PROCESSES
#define me _pid
#define anyone(test) (test(0) || test(1) || test(2))
#define mask(p) (1 << (p))

hidden byte lost_wake_up;
hidden byte BELL_CLEARED_BEFORE_WAKE, NOTICE_NOT_PASSED_ON;

/* As in lib/client/client.h. A dying process can still run. */
#define ALIVE 0
#define DYING 1
#define GONE 2

typedef Process {
	unsigned life : 2;
	bit finished;
	/* It gets no turn yet. */
	bit held_back;
	/* It is between calls, where a halt can leave no wake-up unmade. */
	bit outside = 1;
	bit asleep;
	/* The bell that it last armed or claimed, and the bits that it left there. See bells[]. */
	unsigned bell : 2;
	unsigned sample : 2;
	/* What else it sleeps on: a peer's death notice, or its fence. */
	unsigned peer : 2;
	bit polls_fence
};
Process process[PROCESSES];

/* Sets of processes: those of whom one may be killed, and those who may need the backstop once. */
byte mortal, excused, excused_by_stop;
byte stopped = NOBODY;
hidden byte each;

#define RUN 0
#define DIE 1
chan turn[PROCESSES] = [0] of { bit };

#define step if :: turn[me]?RUN :: turn[me]?DIE -> goto halted fi

/* For an access whose outcome nobody can change any more, which need not be interleaved. */
#define step_unless(settled) if :: (settled) :: else -> step fi

/* A scene that would be too large takes these together with the access before. */
hidden byte coarse;
#define fine_step step_unless(coarse)

#define is_alive(p) (process[p].life == ALIVE)
#define is_gone(p) (process[p].life == GONE)
#define may_die(p) ((mortal & mask(p)) && !process[p].finished)
#define fate_is_settled(p) (!may_die(p) && process[p].life != DYING)

#define forget_sample(p) process[p].bell = 0; process[p].sample = 0

inline wake(p)
{
	process[p].asleep = false;
	forget_sample(p);
	process[p].peer = 0;
	process[p].polls_fence = false
}

#define wake_if(p, test) if :: process[p].asleep && (test) -> wake(p) :: else fi
#define wake_all(test) \
	d_step { for (each : 0 .. PROCESSES - 1) { wake_if(each, test) }; skip }; skip

#define ARMED 1
#define OWED 2
/* A bell counts rounds only to spoil older samples, so here a claim spoils them itself. */
byte bells[BELLS];
#define sample_holds(which) (process[me].sample && process[me].sample == bells[which])

inline bell_arm(which)
{
	step;
	bells[which] = bells[which] | ARMED;
	process[me].bell = which;
	process[me].sample = bells[which]
}

inline bell_ring(which)
{
	step;
	if
	:: bells[which] ->
		d_step {
			for (each : 0 .. PROCESSES - 1) {
				process[each].sample =
					(process[each].bell == which -> 0 : process[each].sample)
			};
			process[me].bell = which;
			process[me].sample = OWED;
			bells[which] = (BELL_CLEARED_BEFORE_WAKE -> 0 : OWED)
		};
		step;
		wake_all(process[each].bell == which);
		step_unless(!process[me].sample || coarse);
		bells[which] = (sample_holds(which) -> 0 : bells[which]);
		forget_sample(me)
	:: else
	fi
}

/* handle_sleep(), or with `fence` await_fence(). There is no timer here; see backstop(). */
inline sleep(which, whom, fence)
{
	step;
	if
	:: sample_holds(which) && (whom == NOBODY || process[whom % PROCESSES].life <= fence) ->
		process[me].asleep = true;
		process[me].sample = 0;
		process[me].peer = whom;
		process[me].polls_fence = fence;
		step;
		if /* life_pass_wake_on() */
		:: whom != NOBODY && !fence && !is_alive(whom % PROCESSES) &&
		   !NOTICE_NOT_PASSED_ON ->
			wake_all(process[each].peer == whom && !process[each].polls_fence)
		:: else
		fi
	:: else -> forget_sample(me)
	fi
}

#define can_run(p) \
	(!process[p].finished && !process[p].asleep && !process[p].held_back && stopped != p)
#define at_rest (!anyone(can_run))
#define oversleeps(p) (process[p].asleep && is_alive(p) && !sleeps_rightly(p))
#define watches(p, whom) (process[p].asleep && process[p].peer == whom)

/* The kernel wakes just one of those who sleep on the life mutex. */
inline give_notice(p)
{
	mortal = 0;
	process[p].life = DYING;
	if
	:: watches(0, p) -> wake(0)
	:: watches(1, p) -> wake(1)
	:: watches(2, p) -> wake(2)
	:: else
	fi
}

inline open_fence(p)
{
	excused = (process[p].asleep || process[p].outside -> excused : mask(PROCESSES) - 1);
	wake(p);
	process[p].life = GONE;
	wake_all(process[each].peer == p && process[each].polls_fence);
	if
	:: !process[p].finished -> turn[p]!DIE
	:: else
	fi
}

/* The bounded sleep. A process may need it only once for each peer that is halted inside a call. */
inline backstop(p)
{
	forbid(lost_wake_up, !((excused | excused_by_stop) & mask(p)));
	excused = (excused_by_stop & mask(p) -> excused : excused & ~mask(p));
	excused_by_stop = excused_by_stop & ~mask(p);
	wake(p)
}

/*
 * Any process can go without a turn for any length of time, which covers every stop that ends by
 * itself. The stop below lasts until the others have done all that they can, backstop included.
 * It makes a difference only where someone oversleeps and nobody else can run.
 */
#define runs_alone(p) (can_run(p) && can_run(0) + can_run(1) + can_run(2) == 1)
#ifdef DYING_PROCESSES_RUN
#define kill(p) give_notice(p)
#else
#define kill(p) give_notice(p); open_fence(p)
#endif
#define moves(p) \
	:: atomic { can_run(p) -> turn[p]!RUN } \
	:: atomic { stopped == NOBODY && may_die(p) -> kill(p) } \
	:: atomic { stopped == NOBODY && process[p].life == DYING -> open_fence(p) } \
	:: atomic { stopped == NOBODY && runs_alone(p) && anyone(oversleeps) -> \
		stopped = p; \
		excused_by_stop = (process[p].outside -> 0 : mask(PROCESSES) - 1) } \
	:: atomic { stopped == p && at_rest && !anyone(oversleeps) -> \
		stopped = NOBODY; \
		excused_by_stop = 0 } \
	:: atomic { at_rest && oversleeps(p) -> backstop(p) }

inline plant_shared_bugs()
{
	choose(BELL_CLEARED_BEFORE_WAKE);
	choose(NOTICE_NOT_PASSED_ON)
}

inline rule()
{
	do
	moves(0)
	moves(1)
	moves(2)
	od
}
