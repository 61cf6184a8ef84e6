#include "os/bell.h"

uint32_t bell_claim(struct bell *bell)
{
	uint32_t state, debt;

	do {
		state = load32(&bell->state);
		if (!(state & (BELL_ARMED | BELL_OWED)))
			return 0;
		debt = ((state + BELL_ROUND) & ~BELL_ARMED) | BELL_OWED;
	} while (!cas32(&bell->state, state, debt));
	return debt;
}

void bell_wake(struct bell *bell)
{
	uint32_t debt = bell_claim(bell);

	if (debt) {
		futex_wake_all(&bell->state);
		bell_settle(bell, debt);
	}
}
