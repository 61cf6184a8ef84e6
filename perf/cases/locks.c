#include "cases.h"
#include "peers.h"

#define WAKE_SECONDS 0.2

static void acquisitions_against_flock(const struct benchmark *benchmark, struct result *result)
{
	double own = measure_contended(&shmbus_locker, benchmark->processes).acquisition;

	compare_times(result, own, "flock",
		      measure_contended(&flock_locker, benchmark->processes).acquisition);
}

static void handoffs_against_futex(const struct benchmark *benchmark, struct result *result)
{
	double own = measure_contended(&shmbus_locker, benchmark->processes).handoff;

	compare_times(result, own, "futex",
		      measure_latency(&futex_transport, sizeof(uint64_t), WAKE_SECONDS).p50);
}

#define UNCONTENDED(own, peer)                                                                     \
	uncontended_against_peer, .locker = &own##_locker, .peer_locker = &peer##_locker

const struct benchmark lock_benchmarks[] = {
	{ "lock + unlock", UNCONTENDED(shmbus, mutex), .within = 1.2 },
	{ "lock + unlock, shared", UNCONTENDED(shmbus_shared, mutex), .within = 1.2 },
	{ "lock + unlock, handles in turn", UNCONTENDED(shmbus_in_turn, mutex), .within = 1.2 },
	{ "lock + unlock, shared, rwlock", UNCONTENDED(shmbus_shared, rwlock) },
	{ "lock + unlock, flock", UNCONTENDED(shmbus, flock), .faster = 25 },
	{ "lock + unlock, Redis", UNCONTENDED(shmbus, redis) },
	{ "lock + unlock, by name", UNCONTENDED(shmbus_by_name, flock), .faster = 5 },
	{ "lock, 2 contenders", acquisitions_against_flock, .processes = 2, .faster = 2 },
	{ "lock, 8 contenders", handoffs_against_futex, .processes = 8, .within = 1.5 },
	{ "lock, 64 contenders", handoffs_against_futex, .processes = 64, .within = 1.5 },
	{ "lock, 640 contenders", handoffs_against_futex, .processes = 640 },
	/* A mutex's is one futex wake. */
	{ "handover, released", handover_against_peer, .peer_locker = &mutex_locker,
	  .within = 1.5 },
	{ "handover, killed", handover_against_peer, .peer_locker = &flock_locker, .by_kill = true,
	  .within = 1.2 },
	{},
};
