#include "os/bell.h"

void bell_wake(struct bell *bell)
{
	uint32_t state, owed;

	do {
		state = load32(&bell->state);
		if (!(state & (BELL_ARMED | BELL_OWED)))
			return;
		owed = ((state + BELL_ROUND) & ~BELL_ARMED) | BELL_OWED;
	} while (!cas32(&bell->state, state, owed));
	futex_wake_all(&bell->state);
	/* Fails if someone has armed it again, who is then owed the next ring anyway. */
	cas32(&bell->state, owed, owed & ~BELL_OWED);
}
