/*
 * A bell lets any number of processes sleep until a condition may have changed, and costs the
 * process that changes it one load while nobody sleeps.
 *
 * A sleeper arms the bell, checks its condition, and sleeps on what bell_arm() returned. A waker
 * changes the condition with a full barrier, then rings.
 *
 * bell:A (arm, then check) pairs with bell:B (change, then ring): the sleeper sees the change, or
 * the waker sees the bell armed.
 *
 * BELL_OWED stands from before the wake-up until after it, so if a waker halts in between, the next
 * one does its work. A dead sleeper costs one needless wake-up.
 */
#ifndef OS_BELL_H
#define OS_BELL_H

#include "os/futex.h"

#define BELL_ARMED 1u
#define BELL_OWED 2u
#define BELL_ROUND 4u

struct bell {
	word32 state;
};

static inline struct watch bell_arm(struct bell *bell)
{
	uint32_t state;

	do
		state = load32(&bell->state);
	while (!cas32(&bell->state, state, state | BELL_ARMED)); /* bell:A */
	return (struct watch){ &bell->state, state | BELL_ARMED };
}

static inline bool bell_is_armed(const struct bell *bell)
{
	return unlikely(load32(&bell->state) & (BELL_ARMED | BELL_OWED)); /* bell:B */
}

/* Ringing in steps, for sleepers that are woken otherwise: claim, wake them unless 0, settle. */
uint32_t bell_claim(struct bell *bell);

static inline void bell_settle(struct bell *bell, uint32_t debt)
{
	/* Fails if someone has armed it again, who is then owed the next ring anyway. */
	cas32(&bell->state, debt, debt & ~BELL_OWED);
}

void bell_wake(struct bell *bell);

static inline void bell_ring(struct bell *bell)
{
	if (bell_is_armed(bell))
		bell_wake(bell);
}

#endif
